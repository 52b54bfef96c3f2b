"""Models of equations, solved to first order, as sources of samples."""
