"""Rate limits on writes and logins, for each network. Reads have none."""

import time
from typing import Literal

from django.conf import settings
from django.http import HttpRequest
from django.utils.crypto import salted_hmac

from app.models.sql import fetch_rows
from app.ratelimit.addresses import get_client_network
from app.ratelimit.models import Usage

LOGINS_PER_WINDOW = 10
LOGIN_WINDOW_S = 600
WRITE_WINDOW_S = 3600
# A large body counts several times, so the limit bounds bytes as well as requests.
BYTES_PER_WRITE = 64 * 1024

# The ORM's upsert cannot add to the stored value or return it.
_INCREMENT_SQL = """
    INSERT INTO limits_usage (key, used, expires_at_s) VALUES (%s, %s, %s)
    ON CONFLICT (key) DO UPDATE SET used = limits_usage.used + excluded.used RETURNING used
"""


class RateLimitError(Exception):
    def __init__(self, limit_description: str, retry_after_s: int) -> None:
        super().__init__(
            f"Your network has reached the limit of {limit_description}."
            f" Try again in {retry_after_s} seconds."
        )
        self.retry_after_s = retry_after_s


def enforce_rate_limit(
    request: HttpRequest, action: Literal["write", "login"] = "write", cost: int | None = None
) -> None:
    """Count `request` against its network's limit, and raise RateLimitError above the limit.

    `cost` defaults to one, plus one for each BYTES_PER_WRITE of the body. Call it outside a
    transaction: a rejected upload must count too.
    """
    if action == "login":
        limit, window_s, cost = LOGINS_PER_WINDOW, LOGIN_WINDOW_S, 1
    else:
        limit, window_s = settings.WRITES_PER_HOUR, WRITE_WINDOW_S
        cost = cost or 1 + int(request.META.get("CONTENT_LENGTH") or 0) // BYTES_PER_WRITE
    now_s = int(time.time())
    expires_at_s = (now_s // window_s + 1) * window_s
    key = salted_hmac(f"{action} {expires_at_s}", get_client_network(request), algorithm="sha256")
    [(used,)] = fetch_rows(_INCREMENT_SQL, key.hexdigest(), cost, expires_at_s)
    if used > limit:
        raise RateLimitError(f"{limit} {action}s in {window_s // 60} minutes", expires_at_s - now_s)


def delete_expired_usage() -> None:
    Usage.objects.filter(expires_at_s__lte=time.time()).delete()
