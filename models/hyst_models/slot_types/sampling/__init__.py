"""Generators of sample expressions. Only training imports them: they need faker and num2words."""
