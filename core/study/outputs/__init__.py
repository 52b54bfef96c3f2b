"""The results that models offer, each a function from a fit to a result shape."""
