"""Fitted stages."""
