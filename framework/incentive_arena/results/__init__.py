"""The results document, and the scores computed from it."""
