"""From a file or a DataFrame to what a scenario keeps of it."""
