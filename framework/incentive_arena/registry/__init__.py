"""Turns names into configured instances, from whichever plugins provide them."""
