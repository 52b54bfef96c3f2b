"""One view for each result shape, drawn in a pyqtgraph scene."""
