"""Signed reports: the envelope, the schema, and what is computed from one report."""
