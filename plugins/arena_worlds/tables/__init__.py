"""From a file or a DataFrame to columns of ids and numbers. Nothing here fits a model.

Reading needs DuckDB, which neither `arena --help` nor a worker should wait for, so the scenarios
import only `options` until a table is read.
"""
