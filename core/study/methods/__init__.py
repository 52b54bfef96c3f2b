"""The ways of estimating a model written as equations, one to a module."""
