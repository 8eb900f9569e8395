"""Rules that pay nothing, and steer people by what they recommend."""
