"""Runs one configuration, stores it, tunes and tracks. The only layer with both labels and models."""
