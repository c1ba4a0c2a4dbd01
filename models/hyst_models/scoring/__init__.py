"""Scoring of a tracker against a labelled corpus."""

from hyst_models.scoring.scorer import evaluate

__all__ = ["evaluate"]
