"""Training data: splits and examples."""
