"""Submitters' keys, and the networks that group them. The caller holds the writer lock."""

import secrets
from collections.abc import Collection

from django.utils import timezone
from django.utils.crypto import salted_hmac

from app.models import ModerationAction, NetworkAddress, SubjectType, Submitter, TrustLevel
from app.services.database import insert_rows, upsert_rows
from app.services.retention import ADDRESS_LIFETIME

# The network id of files that the site's operator ingests. They are one independent submitter,
# because a file has no sender's address and keys are free.
OPERATOR_NETWORK = "operator"


def register_network(address_prefix: str) -> str:
    """Return the random id of a prefix such as `192.0.2.0/24`, and renew or create its record."""
    digest = salted_hmac("network", address_prefix, algorithm="sha256").hexdigest()
    # Rounded to a day, so that the expiry does not reveal the time of a request.
    today = timezone.now().replace(hour=0, minute=0, second=0, microsecond=0)
    address = NetworkAddress.objects.filter(digest=digest).first() or NetworkAddress(
        digest=digest, network=secrets.token_hex(16)
    )
    if address.expires_at != today + ADDRESS_LIFETIME:
        address.expires_at = today + ADDRESS_LIFETIME
        upsert_rows([address])
    return address.network


def register_submitter(key: str, address_prefix: str | None) -> Submitter:
    """Create a submitter in the network of `address_prefix`, or in the operator's if it is None."""
    network = OPERATOR_NETWORK if address_prefix is None else register_network(address_prefix)
    submitter = Submitter(key=key, network=network)
    insert_rows([submitter])
    return submitter


def delete_unused_submitters(keys: Collection[str]) -> None:
    """Delete those of `keys` that have no runs and the default trust level, with their log.

    A key that was unblocked is kept, because its log entry overrides the block in a removal log.
    """
    entries = ModerationAction.objects.filter(subject_type=SubjectType.KEY, subject__in=keys)
    unblocked_keys = entries.filter(before__trust_level=TrustLevel.BLOCKED).values("subject")
    unused = Submitter.objects.filter(key__in=keys, trust_level=TrustLevel.DEFAULT, runs=None)
    unused.exclude(key__in=unblocked_keys).delete()
    entries.exclude(subject__in=Submitter.objects.values("key")).delete()
