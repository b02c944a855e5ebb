"""Every example in docs/client.md, run as written except for the drive that it names."""

import re
import subprocess

import pytest

from tests.client.disks import mount_new_filesystem
from tests.paths import ROOT
from tests.simdrive import SimDrive


def read_examples():
    manual = (ROOT / "docs/client.md").read_text()
    script = "".join(re.findall(r"^```sh\n(.*?)^```", manual, re.MULTILINE | re.DOTALL))
    assert set(re.findall(r"/(?:dev|srv|mnt)/\w+", script)) == {"/dev/sdb", "/srv/media"}
    return script.splitlines()


@pytest.fixture
def media_directory():
    with SimDrive("instant", size_mib=4096) as drive, mount_new_filesystem(drive.path) as directory:
        yield directory


@pytest.mark.root
@pytest.mark.release
def test_documented_examples_succeed(client, site, media_directory):
    environment = client.environment | {
        "PATH": f"{client.binary.parent}:/usr/bin:/bin",
        "TRUESECTOR_SERVER": site.url,
    }
    with SimDrive("instant", size_mib=4096) as drive:
        substitutions = {
            "sudo ": "",
            "truesector list": f"truesector list {drive.path}",
            "truesector probe": "truesector probe --timeout 1",
            "/dev/sdb": drive.path,
            "/srv/media": str(media_directory),
            "32G": "64M",
        }
        for line in read_examples():
            command = re.sub("|".join(substitutions), lambda match: substitutions[match[0]], line)
            subprocess.run(
                ["sh", "-c", command],
                input=drive.path,
                env=environment,
                cwd=client.home,
                text=True,
                check=True,
            )
    assert len(client.list_results()) >= 5
