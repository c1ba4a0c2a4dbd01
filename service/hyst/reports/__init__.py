"""Evaluation reports and model cards, for the terminal and as HTML."""
