"""Generation of labelled dialogues from the business library or from a bare schema."""
