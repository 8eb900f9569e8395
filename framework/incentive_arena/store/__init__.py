"""Finished runs, and the keys that say when one may be used again."""
