"""One module for each measurement, their registry, and statistics over many runs."""
