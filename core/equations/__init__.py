"""Models written as equations: their files, steady state, solution and likelihood."""
