"""The parts of `audit` and `lookup` that need a server or a terminal. tests/guest has the rest."""

import fcntl
import json
import re
import subprocess
from pathlib import Path

import pytest

from tests.client.disks import add_partition, make_filesystem
from tests.client.mock_server import Response, run_mock_server
from tests.client.program import BUILD_DIRECTORY, run_make
from tests.client.terminal import run_on_terminal
from tests.simdrive import SimDrive


def look_up_drives(server_url, *drives):
    """Return the findings, as (index in `drives`, code), or None if the lookup fails."""
    program = BUILD_DIRECTORY / "tools/client/look_up_drives"
    run_make(program.relative_to(BUILD_DIRECTORY.parent))
    arguments = [word for drive in drives for word in drive]
    process = subprocess.run([program, server_url, *arguments], capture_output=True)
    if process.returncode:
        return None
    return {(int(item["device"]), item["code"]) for item in json.loads(process.stdout)["findings"]}


def test_lookup_option_uses_site_answers(site):
    assert look_up_drives(
        site.url,
        ("WDC WD20EARS-00MVWB0", "51.0AB51"),
        ("NO SUCH MODEL 1", ""),
        ("WDC WD40EFRX-68N32N0", "82.00A82"),
        ("ST4000DM004-2CV104", "0001"),
        ("M4-CT128M4SSD2", "0002"),
        ("M4-CT128M4SSD2", "070H"),
        ("M4-CT128M4SSD2", "ZZZZ"),
    ) == {
        (0, "misreported_sector_size"),
        (2, "misreported_sector_size"),
        (3, "misreported_sector_size"),
        (3, "shingled"),
        (4, "firmware_advisory"),
    }


def test_lookup_option_sends_one_request_and_checks_result_count():
    with run_mock_server(Response(200, {"results": [{}, {}]})) as server:
        assert look_up_drives(server.url, ("A1", "1"), ("B2", "")) == set()
        [request] = server.requests
        assert look_up_drives(server.url, ("A1", "1")) is None
    assert json.loads(request.body) == {
        "drives": [{"model": "A1", "firmware": "1"}, {"model": "B2"}]
    }


def test_lookup_answers_each_operand_with_warnings_first(client, site):
    operands = ["WD40EFAX", "NOSUCHMODEL1", "WDC WD20EARS-00MVWB0"]
    text = client("lookup", *operands, "--server", site.url, status=5).stdout
    assert text.startswith("WD40EFAX:\nWarning: Shingled (SMR)")
    shingled, _, last = re.split(r"\n\n(?:NOSUCHMODEL1|WDC WD20EARS-00MVWB0):", text)
    assert "ashift" not in shingled
    assert "ashift=12" in last
    lines = client("lookup", "WD40EFAX", "WD20EARS", "--json", "--server", site.url).stdout
    assert [json.loads(line)["model"] for line in lines.splitlines()] == ["WD40EFAX", "WD20EARS"]
    client("lookup", "WD40EFAX", "WD20EARS", "--firmware", "1", "--server", site.url, status=1)


@pytest.mark.parametrize("size", ["0", "256", "520", "128K", "big"])
def test_invalid_physical_sector_size_is_rejected(client, size):
    process = client("audit", "./missing", "--physical-sector-size", size, status=1)
    assert "must be a power of two from 512 to 64K" in process.stderr


@pytest.mark.root
def test_output_fits_80_columns(client):
    with SimDrive("instant", size_mib=64) as drive:
        make_filesystem(add_partition(drive.path, 1, 2048, 16))
        arguments = ("audit", drive.path, "--physical-sector-size", "4096")
        status, screen = run_on_terminal(client, *arguments, NO_COLOR="1")
        assert (status, screen.splitlines()[3:]) == (0, ["", "1 drive: all clear."])
        make_filesystem(add_partition(drive.path, 2, 65537, 16), "ext4", "-b", "1024")
        status, screen = run_on_terminal(client, *arguments, NO_COLOR="1")
    assert status == 6
    assert re.search(r"\n└─loop\d+p2 .* 1024  warning +ext4\n", screen)
    assert screen.endswith("1 drive: 2 warnings.\n")
    assert max(map(len, screen.splitlines())) <= 80


@pytest.mark.root
def test_locked_drive_is_unchecked(client):
    with SimDrive("instant", size_mib=64) as drive:
        make_filesystem(add_partition(drive.path, 1, 2048, 16), "ext4", "-b", "1024")
        arguments = ("audit", drive.path, "--physical-sector-size", "4096")
        with Path(drive.path).open("rb") as device:
            fcntl.flock(device, fcntl.LOCK_EX)
            [finding] = client.json(*arguments)["findings"]
        client(*arguments, status=6)
    assert finding["code"] == "unchecked"
    assert "has locked the drive" in finding["message"]
