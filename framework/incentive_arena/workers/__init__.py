"""Gets a plan of runs done: from the store, by local processes, or on a cluster."""
