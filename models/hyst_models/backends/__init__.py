"""The tracker implementations."""
