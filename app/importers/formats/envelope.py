"""A signed result or withdrawal from the client."""

from collections.abc import Iterator

from app.importers.base import Format, InputText, Section
from app.importers.parsers.json_documents import JsonDocument, find_json_sections
from app.reports.envelope import SignedRun, SignedWithdrawal, verify_run_or_withdrawal

FORMAT = Format(
    "signed", "a signed result", anchor='"payloadType"', category="Timings", markers=("{",)
)


def find_sections(input_text: InputText) -> Iterator[Section[JsonDocument]]:
    # "drive" matches a report without its envelope, which gets a specific error message.
    return find_json_sections(input_text, "payloadType", "payload", "signatures", "drive")


def parse_section(document: JsonDocument) -> SignedRun | SignedWithdrawal:
    return verify_run_or_withdrawal(document.text.encode(errors="surrogatepass"))
