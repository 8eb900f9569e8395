"""Runs a mechanism for real, on an append-only log."""
