"""The in-memory index of drives, for search, filters and sorting."""
