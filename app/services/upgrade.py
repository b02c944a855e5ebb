"""Bring the stored data up to date with this version's rules and seed data."""

import logging

from app import seed
from app.models import DataVersion
from app.services import seed_data
from app.services.database import upsert_rows, write_transaction
from app.services.reanalysis import RunChange, reanalyse_runs
from app.services.rebuild import rebuild_all_drives
from app.services.sourced_facts import replace_bundled_facts
from app.verdict import get_rule_version

logger = logging.getLogger(__name__)

# Increment this with any change to the values or layout of a run's analysis or of a derived row.
# tests/services/test_seed_data.py fails if its sample's output changes and this does not.
ANALYSIS_VERSION = 12

# The names of the `DataVersion` rows: the rules that wrote the stored data,
ANALYSIS = "analysis"
# the seed data that the package contained at the last start,
BUNDLED_SEED = "bundled_seed"
# and the seed data in the database, which on a mirror is that of the last dump.
LOADED_SEED = "loaded_seed"
# On a mirror, the time in the header of the last dump.
LOADED_DUMP = "loaded_dump"


def update_stored_data() -> list[RunChange]:
    """Load the seed data, reanalyse and rebuild, as far as the stored versions require.

    It is one transaction, so readers never see a mix of two versions. Return the changed runs.
    """
    current = {
        ANALYSIS: f"{ANALYSIS_VERSION}.{get_rule_version()}",
        BUNDLED_SEED: seed.compute_version(),
    }
    if current.items() <= load_versions().items():
        return []
    with write_transaction():
        stored = load_versions()
        if current.items() <= stored.items():
            return []
        # Seed data from a dump may be newer than this package's, so only a dump replaces it.
        if stored.get(LOADED_SEED) in (None, stored.get(BUNDLED_SEED), current[BUNDLED_SEED]):
            seed_data.load_bundled_data()
            current[LOADED_SEED] = current[BUNDLED_SEED]
        else:
            seed_data.reparse_report_names()
        replace_bundled_facts()
        rules_changed = stored.get(ANALYSIS) != current[ANALYSIS]
        changes = list(reanalyse_runs(rebuild=False)) if rules_changed else []
        changed_keys = rebuild_all_drives()
        save_versions(current)
    logger.info(
        "Updated the stored data: %d runs and %d models are new or changed.",
        len(changes),
        len(changed_keys),
    )
    return changes


def load_versions() -> dict[str, str]:
    return dict(DataVersion.objects.values_list("name", "value"))


def save_versions(versions: dict[str, str]) -> None:
    upsert_rows([DataVersion(name=name, value=value) for name, value in versions.items()])
