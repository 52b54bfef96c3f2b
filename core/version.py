"""On its own, so that pip under an old Python can read it, and go on to say which Python Wold needs."""

__version__ = "0.2.0"
