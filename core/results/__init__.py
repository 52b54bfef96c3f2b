"""The few labelled shapes that every result takes."""
