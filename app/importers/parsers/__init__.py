"""Parsers that the formats share: key-value lines, numeric tables, JSON and single values."""
