from django.apps import AppConfig


class RateLimitConfig(AppConfig):
    name = "app.ratelimit"
    label = "limits"  # Released databases and backups name their migrations by this label.
