"""Decoding that all backends share: from option probabilities to the next belief."""
