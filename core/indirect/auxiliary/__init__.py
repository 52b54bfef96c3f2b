"""Auxiliary models, which describe the data and each simulated sample alike."""
