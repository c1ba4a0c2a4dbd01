"""Converters from the base model's public corpora to collections."""
