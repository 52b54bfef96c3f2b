"""Inference by simulation: auxiliary models, tests, estimators and Monte Carlo experiments."""
