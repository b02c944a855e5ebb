"""Delete the records that are kept for a limited time."""

from datetime import timedelta

from django.db.models import Max
from django.utils import timezone

from app.models import DriveChange, NetworkAddress
from app.services.database import truncate_write_ahead_log

ADDRESS_LIFETIME = timedelta(days=90)
_RETAINED_CHANGE_LOG_ROWS = 10_000


def delete_expired_records() -> None:
    """Delete expired address hashes, and all but the latest rows of the change log."""
    NetworkAddress.objects.filter(expires_at__lte=timezone.now()).delete()
    latest_id = DriveChange.objects.aggregate(latest_id=Max("id"))["latest_id"] or 0
    DriveChange.objects.filter(id__lt=latest_id - _RETAINED_CHANGE_LOG_ROWS).delete()
    truncate_write_ahead_log()
