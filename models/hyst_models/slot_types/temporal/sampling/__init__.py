"""Generators of temporal expressions for training data. Serving never imports them."""
