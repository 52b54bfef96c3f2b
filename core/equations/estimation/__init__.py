"""Models written as equations meet data: likelihoods, priors and classical estimators."""
