"""Inference for format 1 HyST artifacts, whose weights are specific to one schema."""
