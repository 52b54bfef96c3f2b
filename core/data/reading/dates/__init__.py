"""Which cells of a sheet are its time axis, and the period that each stands for."""
