"""One module for each kind of model: its settings, and how it is estimated."""
