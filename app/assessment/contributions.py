"""The claims of one network about one model, from which that network is counted once."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

# Limits on the anonymous uploads for one model. Further runs count only if a moderator approves.
MAX_DRIVES_PER_NETWORK = 256
MAX_GROUPS_PER_NETWORK = 64
# A run joins one group for its report, and one for its measurement.
_MAX_GROUPS_PER_RUN = 2


@dataclass
class NetworkContribution:
    # run_counts[submitter key][drive id][key of an EvidenceGroup] is a positive number of runs.
    run_counts: dict[str, dict[str, dict[str, int]]] = field(default_factory=dict)
    # The anonymous runs on which the screening of other runs can depend. See `DriveAggregate`.
    decisive_run_ids: list[str] = field(default_factory=list)
    # A reviewed run showed a throughput collapse.
    has_write_collapse: bool = False

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls(**json.loads(text))

    def to_json(self) -> str:
        """Keys are sorted, so the result does not depend on runs that were added and removed."""
        return json.dumps(vars(self), sort_keys=True, separators=(",", ":"))

    @property
    def is_empty(self) -> bool:
        return not (self.run_counts or self.decisive_run_ids)

    def update_run_counts(
        self, submitter: str, drive_id: str, group_keys: Iterable[str], delta: int
    ) -> None:
        """Add `delta` to the drive's number of runs in each group, and delete the empty entries."""
        drives = self.run_counts.setdefault(submitter, {})
        counts = drives.setdefault(drive_id, {})
        for key in group_keys:
            if run_count := counts.pop(key, 0) + delta:
                counts[key] = run_count
        if not counts:
            del drives[drive_id]
        if not drives:
            del self.run_counts[submitter]

    def count_drives(self, group_key: str) -> int:
        """Return this network's number of drives in a group: the maximum over its submitter keys.

        A drive's id depends on the submitter key, so a sum could count a drive twice.
        """
        drive_counts = (
            sum(group_key in counts for counts in drives.values())
            for drives in self.run_counts.values()
        )
        return max(drive_counts, default=0)

    def get_group_keys(self) -> set[str]:
        drives = self.run_counts.values()
        return {key for counts_by_drive in drives for c in counts_by_drive.values() for key in c}

    def is_within_limits(self, submitter: str, drive_id: str, group_keys: Iterable[str]) -> bool:
        """Return whether adding the drive to these groups stays within the per-network limits."""
        if drive_id not in self.run_counts.get(submitter, ()) and self._is_at_drive_limit():
            return False
        used_keys = self.get_group_keys()
        return len(used_keys.union(group_keys)) <= max(MAX_GROUPS_PER_NETWORK, len(used_keys))

    def may_have_exceeded_limits(self) -> bool:
        """Return False only if `is_within_limits` holds for any run."""
        max_group_count = len(self.get_group_keys()) + _MAX_GROUPS_PER_RUN
        return self._is_at_drive_limit() or max_group_count > MAX_GROUPS_PER_NETWORK

    def _is_at_drive_limit(self) -> bool:
        return sum(map(len, self.run_counts.values())) >= MAX_DRIVES_PER_NETWORK
