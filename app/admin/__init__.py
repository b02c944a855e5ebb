"""Moderation in Django's admin. No row is edited directly: every change is a logged action."""

from django.contrib import admin

from app.admin import drives, facts, keys, log, runs

__all__ = ["drives", "facts", "keys", "log", "runs"]

admin.site.site_header = admin.site.site_title = "TrueSector moderation"
admin.site.index_title = "Start with the queued runs"
# The queue's columns need the full width.
admin.site.enable_nav_sidebar = False
