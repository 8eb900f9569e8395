"""One module for each text format. Each has `render(results, show)`."""
