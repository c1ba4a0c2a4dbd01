"""Export of trained networks as artifacts."""
