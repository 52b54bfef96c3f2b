"""From the text of a model file, in Dynare's language or as bare equations, to a ModelFile."""
