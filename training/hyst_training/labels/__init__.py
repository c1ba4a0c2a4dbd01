"""What is learned from labels before training: the schema, synonyms and repairs."""
