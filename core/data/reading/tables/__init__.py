"""The series beside a time axis: their rows, names and values."""
