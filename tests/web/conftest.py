import pytest

from app import seed, services

SAMPLE_MODELS = {
    "WD15EARS",  # One variant misreports, and the size of another is unknown.
    "WD5000LPLX",  # Its variants differ, and one misreports.
    "WD3200BPVT",  # Its variants differ.
    "WD20EADS",  # It has only inconclusive runs.
    "ST2000DL003",  # Its one run names no firmware.
    "WD40EFAX",  # It has warnings, one of them for a single firmware version.
    "WD40EFRX",
    "WD80EFPX",
    "ST16000NM001G",
}


@pytest.fixture
def sample_seed(db, monkeypatch):
    """Store the seed reports and sourced facts of SAMPLE_MODELS, and return those names."""
    reports = [
        count
        for count in seed.load_reported_counts()
        if any(model in count.identity.name for model in SAMPLE_MODELS)
    ]
    facts = [fact for fact in seed.load_sourced_facts() if fact.model in SAMPLE_MODELS]
    monkeypatch.setattr(seed, "load_reported_counts", lambda: iter(reports))
    monkeypatch.setattr(seed, "load_sourced_facts", lambda: facts)
    services.update_stored_data()
    return SAMPLE_MODELS
