"""Gets a plan of runs done: from the store, by local workers, or on a cluster."""
