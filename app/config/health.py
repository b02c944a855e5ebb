"""Health checks for a supervisor or a load balancer."""

from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache

from app.models import Drive


@never_cache
def check_liveness(request: HttpRequest) -> HttpResponse:
    return HttpResponse("live\n", content_type="text/plain")


@never_cache
def check_readiness(request: HttpRequest) -> HttpResponse:
    """Query the database. The middleware maps a database error to 503."""
    Drive.objects.exists()
    return HttpResponse("ready\n", content_type="text/plain")
