"""Scenarios made from a user's own table.

The readers in `reading` need DuckDB or scipy, which neither `arena --help` nor a worker should
wait for, so the scenarios import them only when a table is read.
"""
