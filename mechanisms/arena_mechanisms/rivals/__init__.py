"""Rules from related work, and the simple ones that any new rule should beat."""
