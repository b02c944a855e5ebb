"""Middleware that applies to every request."""
