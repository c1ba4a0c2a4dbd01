"""Adapters that call a hyst service from Python 3.8 or later, with only the standard library.

adapters/pyproject.toml also packages this directory as `hyst_adapters`, so imports are relative.
"""
