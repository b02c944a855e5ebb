"""The check that every public route makes before it stores anything."""

from django.http import HttpRequest

from app.ratelimit.rates import enforce_rate_limit


class CrossSiteError(Exception):
    pass


def authorize_write(request: HttpRequest) -> None:
    """Raise CrossSiteError or RateLimitError, unless `request` may write."""
    _reject_cross_site(request)
    enforce_rate_limit(request)


def authorize_items(request: HttpRequest, item_count: int) -> None:
    """Like `authorize_write`, for the items in a request that has been counted as one write."""
    if item_count:
        _reject_cross_site(request)
    if item_count > 1:
        enforce_rate_limit(request, cost=item_count - 1)


def _reject_cross_site(request: HttpRequest) -> None:
    """There is no session to forge, but another site could write from its visitors' networks."""
    if fetch_site := request.headers.get("Sec-Fetch-Site"):
        is_allowed = fetch_site in ("same-origin", "none")
    else:
        # Browsers send only Origin to a plain HTTP site. Other programs send neither header.
        origin = request.headers.get("Origin")
        is_allowed = origin is None or origin.partition("://")[2] == request.get_host()
    if not is_allowed:
        raise CrossSiteError(
            "A page on another site cannot write here. Use this site's own form or the client. "
            "To analyse a report without storing it, set contribute=false in the API."
        )
