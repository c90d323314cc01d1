"""Questions that the models answer about sequences, one to a module."""
