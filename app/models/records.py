"""Source records other than runs: submitters, seed reports and moderators' decisions."""

import hashlib

from django.db import models
from django.utils import timezone


class TrustLevel(models.TextChoices):
    """The values are the released spellings, which dumps contain."""

    DEFAULT = "ordinary"
    TRUSTED = "trusted"
    BLOCKED = "blocked"


class Submitter(models.Model):
    """A public key that has signed a run."""

    key = models.CharField(primary_key=True, max_length=64)
    # The random id of the network that the key first came from. It never changes.
    network = models.CharField(max_length=32)
    trust_level = models.CharField(max_length=8, choices=TrustLevel, default=TrustLevel.DEFAULT)
    first_seen_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name = "key"

    def __str__(self) -> str:
        return self.key[:16]


class NetworkAddress(models.Model):
    """Maps the HMAC of an address prefix to its network id. No address is stored anywhere."""

    digest = models.CharField(primary_key=True, max_length=64)
    network = models.CharField(max_length=32)
    expires_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.network


class Tombstone(models.Model):
    """The SHA-256 of a withdrawn run's id, which is enough to reject a replay."""

    digest = models.CharField(primary_key=True, max_length=64)

    def __str__(self) -> str:
        return self.digest

    @staticmethod
    def compute_digest(run_id: str) -> str:
        return hashlib.sha256(run_id.encode()).hexdigest()


class SeedReport(models.Model):
    """A number of drives in the seed data that reported the same identity."""

    # `name_key` and `drive_key` have the same meaning as in `Run`.
    name_key = models.TextField()
    drive_key = models.TextField()
    # A `DriveIdentity` as a JSON array.
    identity = models.TextField()
    drive_count = models.IntegerField()

    class Meta:
        indexes = [models.Index(fields=["drive_key"], name="report_by_drive")]

    def __str__(self) -> str:
        return self.identity


class SourcedFact(models.Model):
    """A stored `app.evidence.sourced_facts.SourcedFact`: bundled, or a moderator's correction."""

    # For a correction, a digest of `name_key` and its scope, so that a later one replaces it.
    key = models.TextField(primary_key=True)
    name_key = models.TextField()
    model = models.TextField()
    attribute = models.TextField()
    value = models.TextField(blank=True)
    source = models.TextField()
    firmware = models.TextField(blank=True)
    is_correction = models.BooleanField()
    is_retraction = models.BooleanField()

    class Meta:
        indexes = [models.Index(fields=["name_key"], name="fact_by_name")]

    def __str__(self) -> str:
        return f"{self.attribute} of {self.model}"


class DataVersion(models.Model):
    """The version of one part of the stored data. `app.services.upgrade` defines the names."""

    name = models.TextField(primary_key=True)
    value = models.CharField(max_length=64)

    def __str__(self) -> str:
        return self.name


class Alias(models.Model):
    """Another name for a drive model. Runs and seed reports with that name count for the target."""

    key = models.TextField(primary_key=True)
    name = models.TextField()
    target_key = models.TextField()
    target_name = models.TextField()
    # The end of the alias chain: `target_key`, or the model that the target was later merged into.
    drive_key = models.TextField()

    class Meta:
        verbose_name_plural = "aliases"

    def __str__(self) -> str:
        return f"{self.name} → {self.target_name}"


class SubjectType(models.TextChoices):
    RUN = "run"
    KEY = "key"
    ALIAS = "alias"
    FACT = "fact"


class ModerationAction(models.Model):
    """A log entry for one change to one row, with the previous values so that it can be undone."""

    created_at = models.DateTimeField(default=timezone.now)
    moderator = models.TextField()
    action = models.TextField()
    # The entries of one bulk action share this number, so that they can be undone together.
    decision_id = models.BigIntegerField("decision", default=0)
    subject_type = models.TextField(choices=SubjectType)
    # `Run.id`, or the `key` of a `Submitter`, `Alias` or `SourcedFact`.
    subject = models.TextField()
    # Values by column name, or null where the row does not exist. A migration that renames one of
    # those columns must rename it here too.
    before = models.JSONField(null=True)
    after = models.JSONField(null=True)

    class Meta:
        verbose_name = "logged decision"
        indexes = [
            models.Index(fields=["subject"], name="action_by_subject"),
            models.Index(fields=["decision_id"], name="action_by_decision"),
        ]

    def __str__(self) -> str:
        return f"{self.action} {self.subject_type} {self.subject}"
