"""The client's source and binaries, so that each server distributes its matching version."""

import gzip
import io
import tarfile
from functools import cache
from pathlib import Path

from django.conf import settings
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

DIRECTORY_NAME = "truesector-client"
# An allowlist: a checkout may also contain build output and saved results.
_SOURCE_PATTERNS = (
    "Makefile",
    "check-compiler",
    "make-sysroot",
    ".clang-*",
    "*.1.in",
    "debian/c*",
    "debian/rules",
    "debian/source/*",
    "core/*.[ch]",
    "src/**/*.[ch]",
    "src/**/*.inc",
    "tests/**/*.[ch]",
)


@cache
def _build_tarball() -> bytes:
    root = settings.CLIENT_SOURCE_DIR
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for path in sorted(path for pattern in _SOURCE_PATTERNS for path in root.glob(pattern)):
            # A new TarInfo has no owner or mtime, so every replica serves identical bytes.
            entry = tarfile.TarInfo(f"{DIRECTORY_NAME}/{path.relative_to(root)}")
            content = path.read_bytes()
            entry.size = len(content)
            entry.mode = 0o755 if content.startswith(b"#!") else 0o644
            tar.addfile(entry, io.BytesIO(content))
    return gzip.compress(archive.getvalue(), mtime=0)


def find_binaries() -> dict[str, Path]:
    """Return the output of `make dist` by file name. It is empty until the checksums exist."""
    directory = settings.CLIENT_SOURCE_DIR / "dist"
    if not (directory / "SHA256SUMS").exists():
        return {}
    return {path.name: path for path in sorted(directory.iterdir())}


@require_safe
def download_binary(request: HttpRequest, file_name: str) -> FileResponse:
    path = find_binaries().get(file_name)
    if path is None:
        raise Http404
    return FileResponse(path.open("rb"), as_attachment=True)


@require_safe
def download_tarball(request: HttpRequest) -> HttpResponse:
    return HttpResponse(_build_tarball(), content_type="application/gzip")
