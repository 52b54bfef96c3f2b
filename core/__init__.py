"""Everything that computes. It never imports Qt."""
