"""Summaries, priors, likelihoods, models and quadrature: pure functions over arrays of experiments."""
