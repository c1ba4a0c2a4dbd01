"""`hyst-train generate`: a corpus whose labels hyst draws and whose text a language model words."""
