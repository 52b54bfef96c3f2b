"""Periods, series, file readers and series formulas."""
