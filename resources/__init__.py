"""Bundled data and example studies."""
