"""Matching of known values and hints in text."""
