"""The builder for models written as equations."""
