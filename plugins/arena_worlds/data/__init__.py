"""Scenarios made from a user's own table.

Only `scenarios` is imported with the plugin. The other modules need polars or scipy, which
neither `arena --help` nor a worker should wait for.
"""
