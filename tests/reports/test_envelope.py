import base64
import hashlib
import json

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from hypothesis import given
from hypothesis import strategies as st
from securesystemslib.dsse import Envelope
from securesystemslib.signer import CryptoSigner

from app.errors import InputError
from app.importers import parse_file
from app.reports.envelope import (
    MAX_ENVELOPE_BYTES,
    RUN_TYPE,
    WITHDRAWAL_TYPE,
    verify_run,
    verify_withdrawal,
)

SIGNER = CryptoSigner(Ed25519PrivateKey.from_private_bytes(bytes(range(32))))
KEY_ID = SIGNER.public_key.keyval["public"]
# The whitespace is deliberately irregular, and the question marks put "/" in the base64.
PAYLOAD = (
    b'{ "format":1,\n"drive":{"model":"???????","transport":"usb","logical_sector_bytes":512}}'
)


def sign_with_securesystemslib(payload=PAYLOAD, payload_type=RUN_TYPE):
    envelope = Envelope(payload, payload_type, {})
    envelope.sign(SIGNER)
    document = envelope.to_dict()
    document["signatures"][0]["keyid"] = KEY_ID
    return document


SIGNED = sign_with_securesystemslib()
(SIGNATURE,) = SIGNED["signatures"]


def encode_json(document):
    return json.dumps(document).encode()


def replace_signature(**changes):
    return SIGNED | {"signatures": [SIGNATURE | changes]}


def test_securesystemslib_envelope_verifies_with_payload_unchanged():
    run = verify_run(encode_json(SIGNED))
    assert run.envelope.payload == PAYLOAD
    assert run.envelope.to_dict() == SIGNED
    assert run.id == hashlib.sha256(bytes.fromhex(KEY_ID) + PAYLOAD).hexdigest()[:32]
    assert run.report.drive.transport == "usb"


def test_equivalent_encoding_gives_same_run():
    def to_url_safe(text):
        return text.replace("+", "-").replace("/", "_").rstrip("=")

    reencoded = replace_signature(keyid=KEY_ID.upper(), sig=to_url_safe(SIGNATURE["sig"]))
    reencoded |= {"payload": to_url_safe(SIGNED["payload"]), "note": "not signed"}
    assert "_" in reencoded["payload"]
    assert verify_run(encode_json(reencoded)) == verify_run(encode_json(SIGNED))


def test_withdrawal_has_run_id_and_key():
    document = sign_with_securesystemslib(
        encode_json({"format": 1, "run_id": "ab" * 16}), WITHDRAWAL_TYPE
    )
    withdrawal = verify_withdrawal(encode_json(document))
    assert (withdrawal.run_id, withdrawal.envelope.key_id) == ("ab" * 16, KEY_ID)
    assert parse_file(encode_json(document)) == [withdrawal]


def test_withdrawal_rejects_invalid_run_id():
    document = sign_with_securesystemslib(b'{"format": 1, "run_id": "all"}', WITHDRAWAL_TYPE)
    with pytest.raises(InputError, match="run_id"):
        verify_withdrawal(encode_json(document))


def test_quoted_paste_verifies():
    quoted = "".join(f"> {line}\r\n" for line in json.dumps(SIGNED, indent=2).splitlines())
    paste = "$ cat result.json\n```\n" + quoted.replace(" ", "\u00a0") + "```"
    assert parse_file(paste.encode()) == [verify_run(encode_json(SIGNED))]


IDENTITY_POINT = b"\1" + bytes(31)
INVALID_ENVELOPES = {
    "one added space": (
        SIGNED | {"payload": base64.b64encode(PAYLOAD + b" ").decode()},
        "bad_signature",
    ),
    "another key": (replace_signature(keyid="5a" * 32), "bad_signature"),
    "a relabelled type": (SIGNED | {"payloadType": WITHDRAWAL_TYPE}, "bad_signature"),
    "a short signature": (replace_signature(sig="AAAA"), "bad_signature"),
    "the identity point as key": (
        replace_signature(
            keyid=IDENTITY_POINT.hex(), sig=base64.b64encode(IDENTITY_POINT + bytes(32)).decode()
        ),
        "bad_signature",
    ),
    "a valid signature on another type": (
        sign_with_securesystemslib(PAYLOAD, "text"),
        "wrong_payload_type",
    ),
    "no signature": (SIGNED | {"signatures": []}, "invalid_envelope"),
    "two signatures": (SIGNED | {"signatures": [SIGNATURE] * 2}, "invalid_envelope"),
    "a key that is not hex": (replace_signature(keyid="z" * 64), "invalid_envelope"),
    "a payload that is not base64": (SIGNED | {"payload": "é!"}, "invalid_envelope"),
    "a report with no envelope": (json.loads(PAYLOAD), "unsigned_report"),
    "a signed invalid report": (sign_with_securesystemslib(b'{"format": 1}'), "invalid_report"),
    "too large": (SIGNED | {"note": "x" * MAX_ENVELOPE_BYTES}, "too_large"),
}


@pytest.mark.parametrize(("document", "code"), INVALID_ENVELOPES.values(), ids=INVALID_ENVELOPES)
def test_invalid_envelope_is_rejected_with_code(document, code):
    with pytest.raises(InputError) as raised:
        verify_run(encode_json(document))
    assert raised.value.code == code


@given(st.integers(0, len(encode_json(SIGNED))), st.integers(0, 3), st.binary(max_size=3))
def test_modified_envelope_never_verifies_as_different_run(start, removed, inserted):
    data = encode_json(SIGNED)
    try:
        run = verify_run(data[:start] + inserted + data[start + removed :])
    except InputError:
        return
    assert run == verify_run(data)
