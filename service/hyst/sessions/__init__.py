"""Sessions: what each call does to the stored history and belief."""
