"""GLAD, and HyST as its paper has it. Both choose among the values seen in training."""
