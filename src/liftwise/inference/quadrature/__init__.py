"""Deterministic integration of many one-dimensional densities at once. Knows nothing of experiments."""
