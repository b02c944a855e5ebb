"""Results signed by a DSSE library that shares no code with the client or the site."""

import base64
import hashlib
import json

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from securesystemslib.dsse import Envelope
from securesystemslib.signer import CryptoSigner, SSlibKey

from tests.client.program import SOURCE_DIRECTORY

RUN_TYPE = "application/vnd.truesector.run+json"
SEED = bytes(range(32))


def make_example_report(**drive):
    """Return a synthetic report with every field, and a penalty of 9x at 4096 bytes."""
    report = json.loads((SOURCE_DIRECTORY / "tests/seeds/result/every-field.json").read_text())
    report["drive"] |= drive
    return report | {"samples": [], "caveats": []}


def make_public_key(key_id):
    return SSlibKey(key_id, "ed25519", "ed25519", {"public": key_id})


def sign_report(report, payload_type=RUN_TYPE):
    private_key = Ed25519PrivateKey.from_private_bytes(SEED)
    key = make_public_key(private_key.public_key().public_bytes_raw().hex())
    payload = report if isinstance(report, bytes) else json.dumps(report).encode()
    envelope = Envelope(payload, payload_type, {})
    envelope.sign(CryptoSigner(private_key, key))
    return envelope.to_dict()


def verify_envelope(text, payload_type=RUN_TYPE):
    """Return the payload of the envelope in `text`. Raise if its signature is invalid."""
    envelope = Envelope.from_dict(json.loads(text))
    envelope.verify([make_public_key(key_id) for key_id in envelope.signatures], threshold=1)
    assert envelope.payload_type == payload_type
    return envelope.payload


def compute_run_id(text):
    """Return the run id of the envelope in `text`, as docs/formats.md defines it."""
    public_key = bytes.fromhex(json.loads(text)["signatures"][0]["keyid"])
    return hashlib.sha256(public_key + verify_envelope(text)).hexdigest()[:32]


def replace_payload(envelope, payload):
    return envelope | {"payload": base64.b64encode(payload).decode()}


def save_result(client, report):
    """Write the signed `report` and its key to the client's home. Return the result's path."""
    client.key.parent.mkdir(parents=True, exist_ok=True)
    client.key.write_text(SEED.hex())
    path = client.home / "result.json"
    path.write_text(json.dumps(sign_report(report)))
    return path
