"""Compiled kernels, random streams, weighted quantiles and chunked runs."""
