"""Tables that `app.services` derives from the source records, in the same transaction."""

from django.db import models
from django.utils import timezone


class JSONTextField(models.TextField):
    """JSON stored as text, so that a lookup can send it without parsing it."""


class Drive(models.Model):
    """A drive model with counted evidence."""

    # `parse_name(name).key`, for any name of the model.
    key = models.TextField(primary_key=True)
    model = models.TextField()
    # Its variants and aliases, one per line, for search.
    names = models.TextField()

    # Copies of the document's fields that SQL queries or the admin filter and sort by.
    brand = models.TextField(null=True)
    media_type = models.TextField()
    advanced_format = models.BooleanField(null=True)
    misreports = models.BooleanField(null=True)
    confidence = models.TextField()
    disputed = models.BooleanField()
    # It has evidence other than anonymous uploads, so partial names may resolve to it.
    is_reviewed = models.BooleanField(default=True)
    # It is reviewed, or three networks report it, so the home page, feed and rankings may show it.
    is_listed = models.BooleanField(default=True)
    drive_count = models.IntegerField()
    run_count = models.IntegerField()
    # The answer for the model, or for one of its firmwares, is unknown because variants differ.
    variants_differ = models.BooleanField()

    # Keys of the other models in its dual names, one per line.
    equivalent_model_keys = models.TextField()
    # The basis on which its own evidence shows Advanced Format, which equivalent models inherit.
    equivalent_model_basis = models.TextField(null=True)

    # A `DriveRow` for lists, the `DriveDocument` and the `DriveAggregate`.
    row = JSONTextField()
    document = JSONTextField()
    aggregate = JSONTextField()

    class Meta:
        indexes = [
            models.Index(
                fields=["key"],
                condition=~models.Q(equivalent_model_keys=""),
                name="drive_with_equivalents",
            )
        ]

    def __str__(self) -> str:
        return self.model


class Series(models.Model):
    """Medians and points of the comparable runs of one variant and firmware."""

    key = models.TextField(primary_key=True)
    drive = models.ForeignKey(Drive, models.DB_CASCADE, related_name="series", db_index=False)
    variant_key = models.TextField()
    firmware = models.TextField(null=True)
    # The sort order on a drive's page. It is 0 without a pass matrix.
    submitter_count = models.IntegerField()
    document = JSONTextField()

    class Meta:
        indexes = [models.Index(fields=["drive"], name="series_by_drive")]

    def __str__(self) -> str:
        return self.key


class NetworkContribution(models.Model):
    """The claims of one network about one drive model, so that the network counts once."""

    key = models.TextField(primary_key=True)
    drive = models.ForeignKey(
        Drive, models.DB_CASCADE, related_name="contributions", db_index=False
    )
    document = JSONTextField()

    class Meta:
        indexes = [models.Index(fields=["drive"], name="contribution_by_drive")]

    def __str__(self) -> str:
        return self.key


class DriveChange(models.Model):
    """The change log from which each process updates its search index.

    Rows are inserted under the writer lock, so they become visible in the order of their ids.
    """

    # Null means that any drive may have changed.
    drive_key = models.TextField(null=True)
    changed_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.drive_key or "all drives"
