"""Slot types: the parsing, validation, equality and sample values of each."""
