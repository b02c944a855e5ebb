import bz2
import gzip
import io
import lzma
import os
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.errors import InputError
from app.importers.archives import DumpStream, InputFile, batch_files, walk_path, walk_stream
from tests.archives import build_tar, build_zip

FILES = {"a.txt": b"first", "nested/b.txt": b"second " * 20_000}
HIDDEN_FILES = {"__MACOSX/a.txt": b"", "nested/._b.txt": b"", ".git/HEAD": b""}
TAR = build_tar(FILES | HIDDEN_FILES)
ARCHIVES = {
    "tar": TAR,
    "tar.gz": gzip.compress(TAR, mtime=0),
    "tar.bz2": bz2.compress(TAR),
    "tar.xz": lzma.compress(TAR),
    "zip": build_zip(FILES | HIDDEN_FILES),
    "compressed files in a zip": build_zip(
        {name: gzip.compress(content, mtime=0) for name, content in FILES.items()}
    ),
    "a zip in a tar": build_tar({"inner.zip": build_zip(FILES)}),
}


def walk_bytes(data):
    return list(walk_stream("input", io.BytesIO(data)))


def get_error_codes(input_files):
    return [
        input_file.content.code if isinstance(input_file.content, InputError) else None
        for input_file in input_files
    ]


@pytest.mark.parametrize("data", ARCHIVES.values(), ids=ARCHIVES)
def test_archive_is_detected_by_content_and_hidden_files_are_skipped(data):
    assert walk_bytes(data) == [
        InputFile(name, content, "input") for name, content in FILES.items()
    ]


def test_directory_walk_is_sorted_and_rejects_pipes_and_directory_links(tmp_path):
    for name, content in (FILES | HIDDEN_FILES).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    (tmp_path / "x-loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "y-pipe")
    input_files = list(walk_path(tmp_path))
    assert input_files[:2] == [
        InputFile(str(tmp_path / name), data) for name, data in FILES.items()
    ]
    assert get_error_codes(input_files[2:]) == ["unreadable_file"] * 2


@pytest.mark.parametrize(
    ("contents", "expected"),
    [
        pytest.param([b""] * 101, [100, 1], id="file count"),
        pytest.param([b"x" * 2**19] * 3, [2, 1], id="total size"),
        pytest.param([b"", DumpStream(iter(())), b""], [2, 1], id="dump ends its batch"),
    ],
)
def test_batch_files(contents, expected):
    batches = batch_files(InputFile("name", content) for content in contents)
    assert list(map(len, batches)) == expected


def test_dump_is_exempt_from_file_size_limit():
    lines = [b'{"type":"truesector-dump"}\n', *[b"x" * 2**20 + b"\n"] * 9]
    input_files = walk_stream("input", io.BytesIO(gzip.compress(b"".join(lines))))
    dump = next(input_files).content
    assert isinstance(dump, DumpStream)
    assert list(dump.lines) == lines


CORRUPT_ARCHIVES = {
    "truncated inside a member": TAR[:3000],
    "truncated between members": TAR[:1024],
    "a broken header": TAR[:1024] + b"x" * 512 + TAR[1536:],
    "a wrong checksum": ARCHIVES["tar.gz"][:-8] + bytes(8),
    "a zip without its index": ARCHIVES["zip"][:-30],
}


@pytest.mark.parametrize("data", CORRUPT_ARCHIVES.values(), ids=CORRUPT_ARCHIVES)
def test_corrupt_archive_is_reported(data):
    assert get_error_codes(walk_bytes(data))[-1] == "damaged_archive"


def test_bzip2_zip_member_is_rejected():
    assert get_error_codes(walk_bytes(build_zip({"a": b"a"}, zipfile.ZIP_BZIP2))) == [
        "unreadable_file"
    ]


@given(st.sampled_from(sorted(ARCHIVES)), st.data())
def test_mutated_archive_never_raises(name, data):
    packed = bytearray(ARCHIVES[name])
    indexes = st.integers(0, min(len(packed), 2048) - 1)
    for index in data.draw(st.lists(indexes, min_size=1, max_size=3)):
        packed[index] = data.draw(st.integers(0, 255))
    input_files = walk_bytes(bytes(packed))
    assert input_files
    assert all(isinstance(input_file.content, (bytes, InputError)) for input_file in input_files)
