"""Plays a batch of seeds in lockstep. It does no I/O and knows no mechanism by name."""
