"""Rate-limit counters, stored in the database so that all processes share them."""

from django.db import models


class Usage(models.Model):
    """The request count of one network, for one action and one time window."""

    key = models.CharField(max_length=64, primary_key=True)
    used = models.BigIntegerField()
    expires_at_s = models.BigIntegerField(db_index=True)

    def __str__(self) -> str:
        return self.key
