"""Numerical tools that work alike on one run and on a batch with a leading run axis."""
