"""DSSE envelopes: the signature is verified over the exact payload bytes before they are parsed."""

import base64
import hashlib
from dataclasses import dataclass
from typing import Annotated, Any

from nacl.exceptions import BadSignatureError
from nacl.signing import VerifyKey
from pydantic import AfterValidator, Field, StrictStr

from app.errors import InputError, check_size_limit
from app.reports.report import FORMAT, Report, parse_report
from app.strict_json import FrozenModel, parse_json_object, validate_document

RUN_TYPE = "application/vnd.truesector.run+json"
WITHDRAWAL_TYPE = "application/vnd.truesector.withdrawal+json"
MAX_ENVELOPE_BYTES = 1024 * 1024

_SIGNATURE_BYTES = 64


def encode_signed_message(payload_type: str, payload: bytes) -> bytes:
    """Return the bytes that the signature covers: DSSE's pre-authentication encoding."""
    encoded_type = payload_type.encode()
    return b"DSSEv1 %d %b %d %b" % (len(encoded_type), encoded_type, len(payload), payload)


@dataclass(frozen=True, slots=True)
class Envelope:
    """An unmodified payload, with the public key and signature that verify it."""

    payload_type: str
    payload: bytes
    public_key: bytes
    signature: bytes

    @property
    def key_id(self) -> str:
        return self.public_key.hex()

    def to_dict(self) -> dict[str, Any]:
        """Return the envelope as a DSSE JSON object."""
        return {
            "payloadType": self.payload_type,
            "payload": base64.b64encode(self.payload).decode(),
            "signatures": [
                {"keyid": self.key_id, "sig": base64.b64encode(self.signature).decode()}
            ],
        }


@dataclass(frozen=True, slots=True)
class SignedRun:
    id: str
    envelope: Envelope
    report: Report


@dataclass(frozen=True, slots=True)
class SignedWithdrawal:
    """A request to delete a run. The caller must check that the same key signed that run."""

    run_id: str
    envelope: Envelope


def verify_run(data: bytes) -> SignedRun:
    """Verify and parse a run's envelope. Raises InputError."""
    return parse_run_envelope(verify_envelope(_parse_envelope_json(data)))


def verify_withdrawal(data: bytes) -> SignedWithdrawal:
    """Verify and parse a withdrawal's envelope. Raises InputError."""
    return parse_withdrawal_envelope(verify_envelope(_parse_envelope_json(data)))


def verify_run_or_withdrawal(data: bytes) -> SignedRun | SignedWithdrawal:
    """Verify and parse an envelope of either payload type. Raises InputError."""
    envelope = verify_envelope(_parse_envelope_json(data))
    return (
        parse_withdrawal_envelope(envelope)
        if envelope.payload_type == WITHDRAWAL_TYPE
        else parse_run_envelope(envelope)
    )


def verify_envelope(document: object) -> Envelope:
    """Verify the signature of an envelope given as parsed JSON. Raises InputError."""
    if isinstance(document, dict) and "drive" in document and "payload" not in document:
        raise InputError(
            "unsigned_report",
            "This is a bare report, as --json prints it. Send the signed file that the client"
            " saved instead; --output FILE chooses where it goes.",
        )
    wire = validate_document(_WireEnvelope, document, "invalid_envelope", "The envelope")
    (signature,) = wire.signatures
    envelope = Envelope(
        payload_type=wire.payload_type,
        payload=_decode_base64(wire.payload, "payload"),
        public_key=bytes.fromhex(signature.keyid),
        signature=_decode_base64(signature.sig, "sig"),
    )
    if len(envelope.signature) != _SIGNATURE_BYTES:
        raise InputError(
            "bad_signature", "The signature is not the 64 bytes of an Ed25519 signature."
        )
    try:
        message = encode_signed_message(envelope.payload_type, envelope.payload)
        VerifyKey(envelope.public_key).verify(message, envelope.signature)
    except BadSignatureError:
        raise InputError(
            "bad_signature",
            "The signature does not match: the file was altered, or signed with another key.",
        ) from None
    return envelope


def parse_run_envelope(envelope: Envelope) -> SignedRun:
    _check_payload_type(envelope, RUN_TYPE)
    run_id = hashlib.sha256(envelope.public_key + envelope.payload).hexdigest()[:32]
    return SignedRun(run_id, envelope, parse_report(envelope.payload))


def parse_withdrawal_envelope(envelope: Envelope) -> SignedWithdrawal:
    _check_payload_type(envelope, WITHDRAWAL_TYPE)
    document = parse_json_object(envelope.payload, "The withdrawal")
    request = validate_document(
        _WithdrawalRequest, document, "invalid_withdrawal", "The withdrawal"
    )
    return SignedWithdrawal(request.run_id, envelope)


class _WireSignature(FrozenModel):
    keyid: Annotated[StrictStr, Field(pattern=r"^[0-9a-fA-F]{64}$")]
    sig: StrictStr


class _WireEnvelope(FrozenModel):
    payload_type: Annotated[StrictStr, Field(alias="payloadType", max_length=128)]
    payload: Annotated[StrictStr, Field(max_length=MAX_ENVELOPE_BYTES)]
    signatures: Annotated[list[_WireSignature], Field(min_length=1, max_length=1)]


class _WithdrawalRequest(FrozenModel):
    format: Annotated[int, Field(strict=True, ge=FORMAT, le=FORMAT)]
    run_id: Annotated[StrictStr, Field(pattern=r"^[0-9a-fA-F]{32}$"), AfterValidator(str.lower)]


def _parse_envelope_json(data: bytes) -> dict[str, Any]:
    check_size_limit("The envelope", len(data), MAX_ENVELOPE_BYTES)
    return parse_json_object(data, "The envelope")


def _decode_base64(text: str, name: str) -> bytes:
    """Decode `text` in either alphabet that DSSE allows, with or without padding."""
    try:
        standard_text = text.replace("-", "+").replace("_", "/")
        return base64.b64decode(standard_text + "=" * (-len(text) % 4), validate=True)
    except ValueError:
        raise InputError("invalid_envelope", f"The envelope's {name} is not base64.") from None


def _check_payload_type(envelope: Envelope, payload_type: str) -> None:
    if envelope.payload_type != payload_type:
        raise InputError(
            "wrong_payload_type", f"The envelope's payloadType must be {payload_type}."
        )
