"""Schemas given as Python objects, and the state as an instance of a pydantic model."""
