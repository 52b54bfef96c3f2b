"""The form that every linear model ends in, and what is computed from it."""
