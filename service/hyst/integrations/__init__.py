"""Adapters that put hyst into other dialogue frameworks."""
