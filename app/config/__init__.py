"""Settings, URLs, middleware, start-up and health checks."""
