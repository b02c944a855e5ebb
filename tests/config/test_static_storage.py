"""Static files are compressed once, and again if they change."""

import gzip
import os

from app.config.static_storage import StaticStorage


def test_only_a_changed_or_partly_compressed_file_is_compressed_again(tmp_path):
    storage, names = StaticStorage(location=tmp_path), ["changed.js", "same.js", "truncated.js"]
    for name in names:
        (tmp_path / name).write_text("old " * 100)
        os.utime(tmp_path / name, (0, 0))
    assert len(list(storage.compress_files(names))) == 3

    (tmp_path / "changed.js").write_text("new " * 100)
    (tmp_path / "truncated.js.gz").write_bytes(b"")

    assert {name for name, _ in storage.compress_files(names)} == {"changed.js", "truncated.js"}
    assert gzip.decompress((tmp_path / "changed.js.gz").read_bytes()) == b"new " * 100
