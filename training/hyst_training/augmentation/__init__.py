"""Augmentation: variations of real dialogues that keep their labels correct."""
