"""The Restrictions tab."""
