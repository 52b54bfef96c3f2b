"""The one expression language: formulas, restrictions and equations, and the tape that equations run on."""
