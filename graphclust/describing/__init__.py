"""Puts a fitted model's clusters into words, in the same way for every model."""
