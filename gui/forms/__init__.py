"""Forms built from the description that settings give of themselves."""
