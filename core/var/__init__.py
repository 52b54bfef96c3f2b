"""Reduced-form vector autoregressions."""
