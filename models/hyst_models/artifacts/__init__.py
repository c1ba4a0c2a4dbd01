"""The artifact format."""
