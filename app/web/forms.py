"""The form of the /check page."""

from collections.abc import Sequence
from typing import Any, get_args

from django import forms
from django.core import signing
from pydantic import TypeAdapter

from app.importers import ImportedReport
from app.importers.text_cleanup import decode_lines
from app.measurements.schema import Operation
from app.reports.report import MAX_NAME_CHARACTERS

_REPORTS_JSON = TypeAdapter(Sequence[ImportedReport])
_SALT = "check"


def sign_reports(reports: Sequence[ImportedReport]) -> str:
    """Return the value of `CheckForm.reports`, which a page holds instead of the pasted text."""
    members = _REPORTS_JSON.dump_python(list(reports), mode="json", exclude_defaults=True)
    return signing.dumps(members, salt=_SALT, compress=True)


class CheckForm(forms.Form):
    """New input as text and files, or the parsed `reports` that the last page asked about.

    The input is never sent back, because it can contain serial numbers and host names.
    """

    text = forms.CharField(required=False, strip=False)
    file = forms.FileField(required=False)
    reports = forms.CharField(required=False)
    model = forms.CharField(required=False, max_length=MAX_NAME_CHARACTERS)
    operation = forms.ChoiceField(
        required=False, choices=[(name, name) for name in get_args(Operation)]
    )
    contribute = forms.BooleanField(required=False, initial=True)

    def clean_reports(self) -> Sequence[ImportedReport]:
        if not (text := self.cleaned_data["reports"]):
            return []
        try:
            return _REPORTS_JSON.validate_python(signing.loads(text, salt=_SALT))
        except signing.BadSignature:
            raise forms.ValidationError("The form has expired. Paste the report again.") from None

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        if not (self.errors or values["reports"] or values["file"] or values["text"].strip()):
            raise forms.ValidationError("Paste a report, or choose a file.")
        return values

    def read_input(self) -> bytes:
        """Return the text and the files as one input. Raises InputError."""
        inputs = [file.read() for file in self.files.getlist("file")]
        if (text := self.cleaned_data["text"]).strip():
            inputs.append(text.encode())
        if len(inputs) == 1:
            return bytes(inputs[0])
        # Each may have its own encoding.
        return "\n".join(line for data in inputs for line in decode_lines(data)).encode(
            errors="replace"
        )
