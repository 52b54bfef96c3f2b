"""Nonlinear recursive models: simulating them, and estimating them directly or by simulation."""
