"""The recipe for a world from the paper, its kinds of gap, and the standard suite."""
