"""How a model describes itself. What is particular to one estimator is worded in that estimator."""
