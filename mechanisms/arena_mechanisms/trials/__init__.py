"""The flagship rules, which buy a trial of an arm when it is worth its price."""
