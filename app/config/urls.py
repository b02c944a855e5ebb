"""The URL patterns. The API comes first because it gets the most requests."""

from django.contrib import admin
from django.urls import include, path

from app.config import health

urlpatterns = [
    path("", include("app.api.urls")),
    path("", include("app.web.urls")),
    path("health/live", health.check_liveness),
    path("health/ready", health.check_readiness),
    path("admin/", admin.site.urls),
]

handler400 = "app.web.errors.handle_bad_request"
handler403 = "app.web.errors.handle_forbidden"
handler404 = "app.web.errors.handle_not_found"
handler500 = "app.web.errors.handle_server_error"
