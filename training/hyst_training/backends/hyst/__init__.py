"""The schema-conditioned HyST network, and its training."""
