"""Synthetic reports, and keys to sign them with. No value here comes from a real drive."""

import hashlib
import itertools
import json

from nacl.signing import SigningKey

from app.reports.envelope import RUN_TYPE, WITHDRAWAL_TYPE, Envelope, encode_signed_message

MATRIX = [
    (size, offset)
    for size in (1024, 2048, 4096, 8192)
    for offset in (0, 512, 1024, 2048, 4096)
    if offset <= size // 2
]

_version_counter = itertools.count()


def make_passes(unit_bytes=4096, *, tps=1500, slowdown=20, operation="write"):
    """Return the 14 passes of a drive with write unit `unit_bytes`. None or 512 has no penalty."""
    rows = []
    for size, offset in MATRIX:
        count = 2**27 // size
        is_misaligned = unit_bytes and (size % unit_bytes or offset % unit_bytes)
        rate = tps / (slowdown if is_misaligned else 1)
        row = {"operation": operation, "count": count, "size": size, "offset": offset}
        rows.append(row | {"step": 4 * size, "elapsed_ns": round(count / rate * 1e9)})
    return rows


def make_report(
    model="WDC WD30TEST-00ABCD0",
    firmware="1.0",
    *,
    unit_bytes=4096,
    tps=1500,
    slowdown=20,
    **overrides,
):
    """Return the report of a hard drive that reports 512-byte logical and physical sectors.

    `overrides` replace fields of the report, or else of its drive. Every call returns different
    bytes, and so a new run, for the same physical drive.
    """
    drive = {
        "model": model,
        "firmware": firmware,
        "transport": "sata",
        "logical_sector_bytes": 512,
        "physical_sector_bytes": 512,
        "capacity_bytes": 3_000_592_982_016,
        "rotation_rpm": 5400,
        "unit_id": make_unit_id(0),
    }
    report_fields = {
        "method",
        "measured_at",
        "client",
        "target",
        "passes",
        "samples",
        "caveats",
        "tests",
    }
    return {
        "format": 1,
        "method": "exact",
        "client": {"version": f"0.0.{next(_version_counter)}"},
        "drive": drive
        | {name: value for name, value in overrides.items() if name not in report_fields},
        "passes": make_passes(unit_bytes, tps=tps, slowdown=slowdown),
    } | {name: value for name, value in overrides.items() if name in report_fields}


def make_no_penalty_report(model="WDC WD30TEST-00ABCD0", firmware="1.0", *, tps=1500, **overrides):
    """Return a report without a penalty at any offset within 4096 bytes, which shows 512n."""
    passes = make_passes(None, tps=tps)
    aligned = next(row for row in passes if (row["size"], row["offset"]) == (4096, 0))
    passes += [aligned | {"offset": offset} for offset in (1536, 2560, 3072, 3584)]
    return make_report(model, firmware, passes=passes, **overrides)


def make_identity_report(model="WDC WD30TEST-00ABCD0", firmware="1.0", **overrides):
    """Return a report without timings, as `truesector list --upload` sends."""
    return make_report(model, firmware, method="identity", passes=[], **overrides)


def make_unit_id(number):
    return hashlib.sha256(str(number).encode()).hexdigest()[:32]


def make_signing_key(name="anyone"):
    """Return the signing key that is derived from `name`."""
    return SigningKey(hashlib.sha256(str(name).encode()).digest())


def get_key_id(name="anyone"):
    return bytes(make_signing_key(name).verify_key).hex()


def sign_document(document, signer="anyone", payload_type=RUN_TYPE):
    """Return the signed envelope of `document`, which is a dict or JSON bytes."""
    payload = document if isinstance(document, bytes) else json.dumps(document).encode()
    signing_key = make_signing_key(signer)
    signature = signing_key.sign(encode_signed_message(payload_type, payload)).signature
    envelope = Envelope(payload_type, payload, bytes(signing_key.verify_key), signature)
    return json.dumps(envelope.to_dict()).encode()


def make_withdrawal(run_id, signer="anyone"):
    return sign_document({"format": 1, "run_id": run_id}, signer, WITHDRAWAL_TYPE)


def upload_report(document=None, signer="anyone", network=None):
    """Sign and store a report. By default, each signer has a separate network."""
    # Imported here, so that tests of a server in another process need no database of their own.
    from app import services

    return services.upload_run(
        sign_document(document or make_report(), signer), network or f"network of {signer}"
    )


def ingest_report(document=None, signer="operator"):
    """Store a signed report as the operator's `ingest` does, so that it counts at once."""
    from app import services

    return services.upload_run(sign_document(document or make_report(), signer), None)
