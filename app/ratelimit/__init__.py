"""Rate limits for each client network."""
