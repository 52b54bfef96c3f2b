"""Optimisation and integration that know nothing of any model."""
