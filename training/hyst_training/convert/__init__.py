"""Converters to the corpus and collection formats. They do not import torch."""
