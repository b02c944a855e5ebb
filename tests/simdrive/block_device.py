"""A simulated drive attached as a real block device: a loop device over FUSE."""

import contextlib
import hashlib
import random
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from tests.processes import wait_until
from tests.simdrive.model import MIB, build_program, format_parameters


class Request(NamedTuple):
    kind: str  # W, R, or F for a flush
    offset: int
    size: int


class SimDrive:
    """While entered, `path` is the device and `image` is the file that holds its bytes."""

    def __init__(self, profile, *, size_mib=16384, logical=512, filled=False, **overrides):
        self.size_mib = size_mib
        self.logical = logical
        self.filled = filled
        self.parameters = format_parameters(profile, overrides)

    def __enter__(self):
        with contextlib.ExitStack() as cleanup:
            temporary_directory = tempfile.TemporaryDirectory(prefix="simdrive-", dir="/dev/shm")
            directory = Path(cleanup.enter_context(temporary_directory))
            self.image, self.trace = directory / "image", directory / "trace"
            self._make_image()
            disk = self._start_fuse_server(directory / "mount", cleanup)
            attach = ["losetup", "--find", "--show", "--partscan", f"--sector-size={self.logical}"]
            attach.append(
                "--direct-io=on"
            )  # Otherwise the loop driver sends one request at a time.
            self.path = subprocess.check_output([*attach, disk], text=True).strip()
            cleanup.callback(subprocess.run, ["losetup", "--detach", self.path])
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_):
        self._cleanup.close()

    def _make_image(self):
        with self.image.open("wb") as image:
            image.truncate(self.size_mib * MIB)
            if self.filled:
                # Each MiB is a different slice of one random buffer, to expose a misplaced write.
                random_data = memoryview(random.Random(0).randbytes(MIB + self.size_mib))
                for index in range(self.size_mib):
                    image.write(random_data[index : index + MIB])

    def _start_fuse_server(self, mount, cleanup):
        mount.mkdir()
        disk = mount / "disk"
        program = build_program("simdrive/fuse_drive")
        command = [program, self.image, mount, self.trace, self.parameters]
        server = subprocess.Popen(command, start_new_session=True)
        cleanup.callback(server.wait, 120)
        wait_until(lambda: disk.exists() or server.poll() is not None, "the simulated drive")
        if server.poll() is not None:
            raise RuntimeError("the simulated drive did not start")
        cleanup.callback(subprocess.run, ["umount", "--lazy", mount])
        return disk

    def compute_digest(self):
        with self.image.open("rb") as image:
            return hashlib.file_digest(image, "sha1").hexdigest()

    def read_requests(self):
        """Return the requests that have reached the drive, including partition scans."""
        lines = map(str.split, self.trace.read_text().splitlines())
        return [Request(kind, int(offset), int(size)) for kind, offset, size in lines]

    def compute_totals(self):
        requests = self.read_requests()
        writes = [request.size for request in requests if request.kind == "W"]
        return {
            "writes": len(writes),
            "bytes_written": sum(writes),
            "bytes_read": sum(request.size for request in requests if request.kind == "R"),
            "flushes": sum(request.kind == "F" for request in requests),
        }
