"""Terminal input and output for both commands."""
