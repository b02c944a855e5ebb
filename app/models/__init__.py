"""Database tables. The tables in `derived` can be rebuilt from those in `runs` and `records`.

Indexes are declared in `Meta`, because on a text column `db_index` and `unique` make PostgreSQL
create a second index for pattern matching.
"""

from app.models.derived import Drive, DriveChange, NetworkContribution, Series
from app.models.records import (
    Alias,
    DataVersion,
    ModerationAction,
    NetworkAddress,
    SeedReport,
    SourcedFact,
    SubjectType,
    Submitter,
    Tombstone,
    TrustLevel,
)
from app.models.runs import QueuedRun, Run, RunQuerySet, RunState

__all__ = [
    "Alias",
    "DataVersion",
    "Drive",
    "DriveChange",
    "ModerationAction",
    "NetworkAddress",
    "NetworkContribution",
    "QueuedRun",
    "Run",
    "RunQuerySet",
    "RunState",
    "SeedReport",
    "Series",
    "SourcedFact",
    "SubjectType",
    "Submitter",
    "Tombstone",
    "TrustLevel",
]
