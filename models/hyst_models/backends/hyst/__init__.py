"""The HyST backend."""
