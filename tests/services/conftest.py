"""Fixtures of the tests of screening."""

import pytest

from app import seed, services
from app.services import seed_data
from tests.services.seed_models import (
    SEED_COUNTS,
)


@pytest.fixture
def seed_models(verify_aggregates, monkeypatch):
    """Load the published tables, and the seed reports of SEED_MODELS."""
    monkeypatch.setattr(seed, "load_reported_counts", lambda: iter(SEED_COUNTS))
    monkeypatch.setattr(seed, "load_sourced_facts", list)
    seed_data.load_bundled_data()
    services.rebuild_all_drives()
