"""Training of the baselines: GLAD, and the published LSTM version of HyST."""
