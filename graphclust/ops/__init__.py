"""Numeric kernels. Speed lives here, so that every model gets it."""
