"""What the arena does, as Python functions. The command line is a thin skin on these."""
