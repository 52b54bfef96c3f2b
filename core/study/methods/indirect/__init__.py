"""The methods that work by simulating a solved model."""
