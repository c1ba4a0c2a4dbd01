"""The data of a dialogue: turns, labels and beliefs."""
