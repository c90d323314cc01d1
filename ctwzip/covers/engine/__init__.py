"""The engine under every estimator: covers, their weighting and growth, and the local models."""
