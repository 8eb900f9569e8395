"""The commands that this package registers, one in each file."""
