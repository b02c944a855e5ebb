"""Walk files, directories and archives in bounded memory, without extracting to disk."""

import bz2
import gzip
import io
import lzma
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple, Self

from app.errors import InputError, check_size_limit
from app.importers.dispatch import MAX_FILE_BYTES

MAX_UNPACKED_BYTES = 2**30
MAX_MEMBERS = 500_000
MAX_DEPTH = 3

_BATCH_FILES = 100
_BATCH_BYTES = 2**20
_HEAD_BYTES = 64 * 1024
_TAR_HEADER_BYTES = 32 * 1024
_TAR_MAGIC = slice(257, 262)
_OPENER_BY_MAGIC: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\x00": lzma.open,
}
_DUMP_HEADER = re.compile(rb'(?:\xef\xbb\xbf)?\s*+\{\s*+"type":\s*+"truesector-dump"')
_CORRUPTION_ERRORS = (
    EOFError,
    ValueError,
    RuntimeError,
    MemoryError,
    zlib.error,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
)


class DumpStream(NamedTuple):
    """A site's dump, of any size. Consume `lines` before advancing to the next file."""

    lines: Iterator[bytes]


class InputFile(NamedTuple):
    """A file and its content. If `archive` is set, `path` is the member's name in it."""

    path: str
    content: bytes | DumpStream | InputError
    archive: str | None = None


def walk_path(path: Path) -> Iterator[InputFile]:
    """Yield every file at or under `path`, sorted. An unreadable file has an `InputError`."""
    if not path.is_dir():
        yield from _walk_single_path(path)
        return
    try:
        children = sorted(child for child in path.iterdir() if not _is_hidden(child.name))
    except OSError as error:
        yield InputFile(str(path), _build_read_error(error))
        return
    for child in children:
        if child.is_file() or (child.is_dir() and not child.is_symlink()):
            yield from walk_path(child)
        else:
            message = "This is a pipe, a device, or a link to a directory or a missing file."
            yield InputFile(str(child), InputError("unreadable_file", message))


def walk_stream(name: str, stream: IO[bytes]) -> Iterator[InputFile]:
    """Yield every file in `stream`, which may be compressed or an archive."""
    try:
        yield from _Unpacker(name).walk_file(name, stream, depth=0, is_member=False)
    except InputError as error:
        yield InputFile(name, error)


def batch_files(input_files: Iterable[InputFile]) -> Iterator[list[InputFile]]:
    """Yield lists of bounded size. A dump ends its list, so that its stream is still open."""
    batch, batch_bytes = [], 0
    for input_file in input_files:
        batch.append(input_file)
        content = input_file.content
        batch_bytes += len(content) if isinstance(content, bytes) else _BATCH_BYTES
        if batch_bytes >= _BATCH_BYTES or len(batch) == _BATCH_FILES:
            yield batch
            batch, batch_bytes = [], 0
    if batch:
        yield batch


def _walk_single_path(path: Path) -> Iterator[InputFile]:
    try:
        if path.is_block_device():
            message = "This is a drive, not a report. Pipe smartctl -i into ingest -."
            yield InputFile(str(path), InputError("unreadable_file", message))
            return
        with path.open("rb") as stream:
            yield from walk_stream(str(path), stream)
    except OSError as error:
        yield InputFile(str(path), _build_read_error(error))


def _is_hidden(name: str) -> bool:
    """Return whether `name` is a dotfile, or metadata that macOS adds to archives."""
    return name == "__MACOSX" or (name.startswith(".") and name not in (".", ".."))


def _build_read_error(error: OSError) -> InputError:
    return InputError("unreadable_file", f"Cannot read it: {os.strerror(error.errno or 0)}.")


@contextmanager
def _convert_archive_errors() -> Iterator[None]:
    try:
        yield
    except (OSError, *_CORRUPTION_ERRORS) as error:
        if isinstance(error, OSError) and error.errno:
            raise _build_read_error(error) from None
        raise InputError("damaged_archive", "The archive is corrupt or truncated.") from None


class _LimitedStream(io.RawIOBase):
    """Reads `head` and then `stream`. Raises InputError after `remaining_bytes` bytes."""

    def __init__(self, head: bytes, stream: IO[bytes]) -> None:
        self._head = io.BytesIO(head)
        self._stream = stream
        self.remaining_bytes = float("inf")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._head.read(len(buffer)) or self._stream.read(len(buffer))
        self.remaining_bytes -= len(data)
        if self.remaining_bytes < 0:
            raise InputError("too_large", "The archive has an oversized header.")
        buffer[: len(data)] = data
        return len(data)


class _StrictTarInfo(tarfile.TarInfo):
    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        """Raise ReadError for a corrupt or missing header, which tarfile treats as end of file."""
        try:
            return super().fromtarfile(archive)
        except tarfile.EOFHeaderError:  # type: ignore[attr-defined]
            raise
        except tarfile.HeaderError as error:
            raise tarfile.ReadError(error) from None


@dataclass(slots=True)
class _Unpacker:
    """Unpacks one file, and applies the limits to the total of its nested members."""

    name: str
    unpacked_bytes: int = 0
    member_count: int = 0
    member_bytes: int = 0

    def walk_file(
        self, path: str, stream: IO[bytes], depth: int, is_member: bool
    ) -> Iterator[InputFile]:
        if depth > MAX_DEPTH:
            raise InputError("too_deep", f"Archives are nested deeper than {MAX_DEPTH} levels.")
        with _convert_archive_errors():
            head = stream.read(_HEAD_BYTES)
            opener = next(
                (opener for magic, opener in _OPENER_BY_MAGIC.items() if head.startswith(magic)),
                None,
            )
            if opener:
                unpacked = opener(io.BufferedReader(_LimitedStream(head, stream)))
                yield from self.walk_file(path, unpacked, depth + 1, is_member)
            elif head[_TAR_MAGIC] == b"ustar":
                yield from self._walk_tar(_LimitedStream(head, stream), depth + 1)
            elif head.startswith(b"PK\x03\x04"):
                # A zip's directory is at its end, so buffer one that is not seekable.
                is_on_disk = depth == 0 and stream.seekable()
                seekable_stream = (
                    stream if is_on_disk else io.BytesIO(self._read_remaining(head, stream))
                )
                yield from self._walk_zip(seekable_stream, depth + 1)
            else:
                archive = self.name if is_member else None
                if _DUMP_HEADER.match(head):
                    lines = _read_lines(io.BufferedReader(_LimitedStream(head, stream)))
                    yield InputFile(path, DumpStream(lines), archive)
                else:
                    yield InputFile(path, self._read_remaining(head, stream), archive)

    def _read_remaining(self, head: bytes, stream: IO[bytes]) -> bytes:
        if len(head) == _HEAD_BYTES:
            head += stream.read(MAX_FILE_BYTES + 1 - len(head))
            # A member may itself be compressed, and so be larger than its header states.
            self.unpacked_bytes += max(len(head) - self.member_bytes, 0)
        check_size_limit("The file", len(head), MAX_FILE_BYTES)
        return head

    def _walk_tar(self, stream: _LimitedStream, depth: int) -> Iterator[InputFile]:
        stream.remaining_bytes = _TAR_HEADER_BYTES
        # stream=True stops tarfile from caching every header. typeshed omits the parameter.
        with tarfile.open(  # type: ignore[call-overload]
            fileobj=stream, mode="r|", tarinfo=_StrictTarInfo, stream=True
        ) as archive:
            while member := archive.next():
                self._count_member(member.size)
                stream.remaining_bytes = member.size + _TAR_HEADER_BYTES
                if member.isfile():
                    opener = partial(archive.extractfile, member)
                    yield from self._walk_member(member.name, opener, depth)
        # Read past the padding, so that the decompressor verifies its checksum.
        stream.remaining_bytes = MAX_FILE_BYTES
        io.BufferedReader(stream).read(MAX_FILE_BYTES // 2)

    def _walk_zip(self, stream: IO[bytes], depth: int) -> Iterator[InputFile]:
        with zipfile.ZipFile(stream) as archive:
            for member in archive.infolist():
                self._count_member(member.file_size)
                if not member.is_dir():
                    opener = partial(_open_zip_member, archive, member)
                    yield from self._walk_member(member.filename, opener, depth)

    def _walk_member(self, path: str, opener: Callable[[], Any], depth: int) -> Iterator[InputFile]:
        if any(map(_is_hidden, path.split("/"))):
            return
        try:
            with _convert_archive_errors(), opener() as stream:
                yield from self.walk_file(path, stream, depth, is_member=True)
        except InputError as error:
            yield InputFile(path, error, self.name)

    def _count_member(self, size_bytes: int) -> None:
        self.member_count += 1
        self.member_bytes = max(size_bytes, 0)
        self.unpacked_bytes += self.member_bytes
        if self.member_count > MAX_MEMBERS or self.unpacked_bytes > MAX_UNPACKED_BYTES:
            raise InputError(
                "too_large",
                f"The archive has more than the limit of {MAX_MEMBERS:,} files or"
                f" {MAX_UNPACKED_BYTES:,} bytes. Unpack it and pass the directory.",
            )


def _open_zip_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    # zipfile bounds its memory only for deflate.
    is_supported = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    if not is_supported or member.flag_bits & 1:
        raise InputError(
            "unreadable_file", "It is encrypted, or not compressed with deflate. Unpack it."
        )
    return archive.open(member)


def _read_lines(stream: IO[bytes]) -> Iterator[bytes]:
    with _convert_archive_errors():
        while line := stream.readline(MAX_FILE_BYTES + 1):
            check_size_limit("A line of the dump", len(line), MAX_FILE_BYTES)
            yield line
