"""Output of several tools about one drive becomes one report."""

import pytest

from app.importers import ImportedReport, parse_file
from tests.importers.samples import SAMPLES, parse_single_item

SMARTCTL, PHYBS = SAMPLES["smartctl-ata.txt"], SAMPLES["phybs.txt"]
TWO_DRIVES = "NAME MODEL\nsdg  WDC WD20EFRX-68EUZN0\nsdh  WDC WD20EFRX-68EUZN0\n"
UNNAMED_FDISK = """\
Disk /dev/sda: 16.37 TiB, 18000207937536 bytes, 35156656128 sectors
Units: sectors of 1 * 512 = 512 bytes
/dev/sda1     34 35156656094 35156656061 16.4T Linux filesystem
"""


def list_sources(text):
    return [report.merged_sources or (report.source,) for report in parse_file(text.encode())]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        pytest.param(SMARTCTL + SAMPLES["fsutil.txt"], [("smartctl", "fsutil")], id="only drive"),
        pytest.param(
            TWO_DRIVES + SAMPLES["hdparm-timing.txt"],
            [("lsblk",), ("lsblk", "hdparm")],
            id="by device",
        ),
        pytest.param(
            f"{TWO_DRIVES}$ phybs -w\n{PHYBS}", [("lsblk",), ("lsblk",), ("phybs",)], id="ambiguous"
        ),
        pytest.param(
            SMARTCTL + PHYBS + SAMPLES["hdparm.txt"] + SAMPLES["crystaldiskmark.txt"],
            [("smartctl", "phybs"), ("hdparm", "diskmark")],
            id="timings follow their drive",
        ),
        pytest.param(
            SMARTCTL + SAMPLES["sg_readcap.txt"],
            [("smartctl",), ("sg_readcap",)],
            id="other capacity",
        ),
        pytest.param(
            SMARTCTL + SAMPLES["seachest.txt"],
            [("smartctl",), ("seachest",)],
            id="other serial number",
        ),
        pytest.param(
            f"$ smartctl -i /dev/sdb\n{SMARTCTL}{UNNAMED_FDISK}",
            [("smartctl",), ("fdisk",)],
            id="other device",
        ),
    ],
)
def test_merged_sources(text, expected):
    assert list_sources(text) == expected


def test_nvme_controller_and_namespace_form_one_identity():
    identity = parse_single_item(
        SAMPLES["nvme-id-ctrl.txt"] + SAMPLES["nvme-id-ns.txt"]
    ).get_identity()
    assert (identity.firmware, identity.logical_sector_bytes, identity.offers_4k) == (
        "211070WD",
        512,
        True,
    )


def test_host_values_are_shown_but_never_stored():
    report = parse_single_item(SMARTCTL + UNNAMED_FDISK)
    assert report.partitions
    assert ImportedReport.deserialize(report.serialize()) == parse_single_item(SMARTCTL)
