"""Word splitting, and matching of known values in text."""
