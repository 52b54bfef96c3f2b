"""The one expression language: series formulas, restrictions and quantities."""
