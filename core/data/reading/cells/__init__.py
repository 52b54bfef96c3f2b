"""A file in any format as sheets of cells, each known to be a number, a missing value or text."""
