"""Copies of a site: the public dump, mirrors that load it, and private backups."""
