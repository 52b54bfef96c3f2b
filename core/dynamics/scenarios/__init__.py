"""Forecasts in any units, given published values and assumptions about the future."""
