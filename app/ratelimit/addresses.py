"""Determine the network that a request came from."""

import functools
import logging
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from django.conf import settings
from django.http import HttpRequest

logger = logging.getLogger(__name__)
# One household or rented server can use any address within a prefix of this length.
PREFIX_BITS = {4: 24, 6: 48}


def _parse_address(text: str) -> IPv4Address | IPv6Address:
    address = ip_address(text.strip())
    return getattr(address, "ipv4_mapped", None) or address


@functools.cache
def warn_of_untrusted_proxy() -> None:
    """Log once for each process. The address is omitted: it may be a visitor's."""
    logger.warning(
        "A request has X-Forwarded-For, but its sender is not in TRUESECTOR_TRUSTED_PROXIES."
        " If the sender is your proxy, add it: until then all visitors count as one network."
    )


def get_client_network(request: HttpRequest) -> str:
    """Return the sender's network, such as `192.0.2.0/24`.

    X-Forwarded-For is read from the right, and only as far as trusted proxies wrote it.
    """
    address = _parse_address(request.META["REMOTE_ADDR"])
    forwarded_for = request.META.get("HTTP_X_FORWARDED_FOR", "")
    for index, hop in enumerate(reversed(forwarded_for.split(","))):
        if not any(address in proxy for proxy in settings.TRUSTED_PROXIES):
            if forwarded_for and index == 0:
                warn_of_untrusted_proxy()
            break
        try:
            address = _parse_address(hop)
        except ValueError:
            break
    return str(ip_network((address.packed, PREFIX_BITS[address.version]), strict=False))
