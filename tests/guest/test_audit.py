"""`truesector audit` on stacks that the real tools have built."""

import json
import re

import pytest

from tests.client.results import SEED, make_example_report, sign_report, verify_envelope
from tests.guest import audit_stacks as stacks
from tests.guest.audit_stacks import ALIGNED, FIRST, SECOND, TWO_ALIGNED, VOLUME
from tests.guest.machine import AS_USER, SHORT_RUN

TRACER = "/sys/kernel/tracing/instances/audit"
# Records each write request of the client, and each file that it opens for writing.
# Only /dev/null is opened with O_RDWR alone, which is 2.
START_TRACER = f"""
    mkdir {TRACER}; cd {TRACER}/events
    echo 'comm == "truesector" && nr_sector > 0 && rwbs ~ "*[WD]*"' > block/block_bio_queue/filter
    echo 'comm == "truesector" && flags & 3 && flags != 2' > syscalls/sys_enter_openat/filter
    echo 1 > block/block_bio_queue/enable; echo 1 > syscalls/sys_enter_openat/enable
"""
READ_TRACE = f"grep -v '^#' {TRACER}/trace >&2 && : > {TRACER}/trace"
MISREPORT = "misreported_sector_size disk"


@pytest.fixture(scope="module", autouse=True)
def write_tracer(running_guest):
    running_guest(START_TRACER)
    yield
    running_guest(f"rmdir {TRACER}")


def run_audit(guest, arguments="$large_work", prefix=""):
    """Return the audit's JSON, after asserting its exit status and that it wrote nothing."""
    script = f"set +e; {prefix} truesector audit {arguments} --json; status=$?; {READ_TRACE}"
    process = guest(f"{script}; exit $status", status=None)
    assert process.stderr == ""
    audit = json.loads(process.stdout)
    has_warning = any(finding["severity"] == "warning" for finding in audit["findings"])
    assert process.returncode == (6 if has_warning else 0)
    return audit


def list_findings(guest, disk="large_work", arguments=None, prefix=""):
    """Return the findings in the notation of audit_stacks, without the drive's misreport."""
    findings = [
        f"{finding['code']} {finding['device']} {finding['inactive_path'] or ''}".strip()
        .replace(guest.disks[disk], "disk")
        .replace("/dev/", "")
        for finding in run_audit(guest, arguments or f"${disk}", prefix)["findings"]
    ]
    assert len(findings) == len(set(findings))
    return set(findings) - {MISREPORT}


def find_finding(guest, code, arguments="$large_work"):
    return next(item for item in run_audit(guest, arguments)["findings"] if item["code"] == code)


def read_counters(guest, disk):
    """Return how many sectors have been read from and written to `disk`."""
    fields = guest(f"cat /sys/block/${{{disk}#/dev/}}/stat").stdout.split()
    return int(fields[2]), int(fields[6])


def test_tracer_detects_writes(guest):
    script = f"truesector run $work --destroy --yes {SHORT_RUN} >/dev/null 2>&1; {READ_TRACE}"
    trace = guest(script).stderr
    assert "block_bio_queue" in trace
    assert "sys_openat" in trace


@pytest.mark.parametrize(
    "stack",
    [pytest.param(stack, id=name) for name, stack in stacks.REPRESENTATIVE_STACKS.items()]
    + [
        pytest.param(stack, id=name, marks=pytest.mark.release)
        for name, stack in stacks.OTHER_STACKS.items()
    ],
)
def test_stack_gives_exact_findings(guest, stack):
    guest(stack.setup)
    expected = stack.findings
    if stack.deactivation:
        assert list_findings(guest) == expected
        guest(stack.deactivation)
        expected = expected if stack.inactive_findings is None else stack.inactive_findings
    guest("sync")
    _, written_before = read_counters(guest, "large_work")
    assert list_findings(guest) == expected
    guest("sync")
    assert read_counters(guest, "large_work")[1] == written_before


WIPE = f"dd if=/dev/zero of={FIRST} bs=1M count=2 conv=fsync\n"
REENCRYPT_OPTIONS = f"{stacks.LUKS_OPTIONS} --resilience none --force-offline-reencrypt"
SMALL_PARTITION = stacks.make_partitions(2048, size="4M")

# For each fix: the stack, the code, and a script in which {0} and {1} are its quoted commands.
FIXES = {
    "ext4": (
        stacks.make_ext4("$large_work", 1024),
        "block_size_too_small",
        "{0} -qF $large_work 8M",
    ),
    "XFS": (stacks.make_xfs("$large_work", 512), "block_size_too_small", "{0} -qfK $large_work"),
    "md": (
        stacks.make_partitions(2048, 411648, size="160M")
        + stacks.make_array(FIRST, SECOND, options="--data-offset=1025K"),
        "misaligned_volume",
        stacks.STOP_ARRAY + "{0} /dev/md0 --run --assume-clean -l 1 -n 2 " + f"{FIRST} {SECOND}",
    ),
    "LVM": (
        ALIGNED + stacks.make_volume(FIRST, pv_options=stacks.SECTOR_4099),
        "misaligned_volume",
        "lvm vgremove -f group; lvm {0} " + FIRST,
    ),
    "LUKS offset": (
        ALIGNED + stacks.make_luks(FIRST, "--type luks1 --align-payload 4097", is_open=False),
        "misaligned_volume",
        "{0} " + f"{stacks.LUKS_OPTIONS} {stacks.SMALL_KEYSLOTS} {FIRST}",
    ),
    "LUKS2 sector": (
        SMALL_PARTITION
        + stacks.make_luks(FIRST, "--sector-size 512 --offset 2048 --key-size 256", is_open=False),
        "encryption_sector_too_small",
        "{0} " + f"{REENCRYPT_OPTIONS} {FIRST}",
    ),
    "LUKS1 sector": (
        SMALL_PARTITION + stacks.make_luks(FIRST, "--type luks1 --key-size 256", is_open=False),
        "encryption_sector_too_small",
        "{0} -q " + FIRST + "; {1} " + f"{REENCRYPT_OPTIONS} {FIRST}",
    ),
    "bcache": (
        ALIGNED + f"make-bcache -B --data-offset 17 {FIRST}",
        "misaligned_volume",
        WIPE + "{0} " + FIRST,
    ),
    "ZFS": (
        ALIGNED + stacks.make_pool(FIRST, 9),
        "ashift_too_small",
        "zpool destroy tank; {1} -f -m none tank " + FIRST,
    ),
}


def list_quoted_commands(finding):
    return re.findall(r"`(.*?)`", finding["fix"])


@pytest.mark.release
@pytest.mark.parametrize(("setup", "code", "script"), FIXES.values(), ids=FIXES)
def test_suggested_fix_clears_finding(guest, setup, code, script):
    guest(setup)
    commands = list_quoted_commands(find_finding(guest, code))
    guest(re.sub(r"\{(\d)\}", lambda match: commands[int(match[1])], script))
    assert code not in {finding.split()[0] for finding in list_findings(guest)}


@pytest.mark.parametrize(
    ("disk", "start_sector"),
    [("large_work", 63), pytest.param("scsi_debug", 2048, id="a drive aligned at sector 7")],
)
def test_suggested_start_clears_misaligned_partition(guest, disk, start_sector):
    guest(f"echo 'sfdisk --delete ${disk}; dd if=/dev/zero of=${disk} count=1' > /run/undo")
    guest(stacks.make_partitions(start_sector, size="4M", disk=f"${disk}"))
    fix = find_finding(guest, "misaligned_partition", f"${disk}")["fix"]
    sector = re.search(r"at sector (\d+)", fix)[1]
    guest(stacks.make_partitions(sector, size="4M", disk=f"${disk}"))
    assert list_findings(guest, disk) == set()


@pytest.mark.release
def test_pool_stands_for_members_and_names_shingled_one(guest):
    guest("echo 'dd if=/dev/zero of=$large bs=1M count=2; blockdev --rereadpt $large' > /run/undo")
    guest(stacks.make_partitions(2048, size="68M", disk="$large"))
    guest(stacks.make_pool("mirror ${large}1 $work", 12))
    for target in ["tank", "/mnt"]:
        audit = run_audit(guest, target)
        assert {drive["device"] for drive in audit["drives"]} == {
            guest.disks["large"],
            guest.disks["work"],
        }
        [finding] = audit["findings"]
        assert (
            finding["message"] == "The drive is shingled (SMR), and a member of the ZFS pool tank."
        )
    [command] = list_quoted_commands(finding)
    guest(
        f"{command} tank ${{large}}1 $spare; while zpool status | grep replacing; do sleep 1; done"
    )
    assert run_audit(guest, "tank")["findings"] == []
    assert "no readable device" in guest("truesector audit other", status=2).stderr


def test_directory_limits_audit_to_its_layers(guest):
    guest(stacks.make_partitions(63, 206848) + stacks.make_ext4(SECOND) + f"mount {SECOND} /mnt")
    assert list_findings(guest, arguments="/mnt") == set()
    assert list_findings(guest) == {"misaligned_partition disk1"}


def test_size_option_replaces_known_size(guest):
    guest(stacks.make_partitions(63, size="8M", disk="$work") + stacks.make_ext4("${work}1", 1024))
    for option, expected in [
        ("", {"misaligned_partition": "info"}),
        ("--physical-sector-size 512", {}),
        (
            "--physical-sector-size 4K",
            {"misaligned_partition": "warning", "block_size_too_small": "warning"},
        ),
    ]:
        findings = run_audit(guest, f"$work {option}")["findings"]
        assert {finding["code"]: finding["severity"] for finding in findings} == expected


@pytest.mark.parametrize(
    ("setup", "expected"),
    [
        pytest.param(
            TWO_ALIGNED + stacks.make_ext4(FIRST, 1024) + f"mount {FIRST} /mnt",
            {"block_size_too_small disk1", "unchecked disk2"},
            id="ext4",
        ),
        pytest.param(
            ALIGNED + stacks.make_xfs(FIRST, 512) + f"mount -t xfs {FIRST} /mnt",
            {"block_size_too_small disk1"},
            id="XFS",
            marks=pytest.mark.release,
        ),
        pytest.param(
            ALIGNED + stacks.make_volume(FIRST) + stacks.make_ext4(VOLUME) + f"mount {VOLUME} /mnt",
            {"unchecked mapper/group-volume"},
            id="LVM",
            marks=pytest.mark.release,
        ),
    ],
)
def test_without_root_unreadable_layers_are_unchecked(guest, setup, expected):
    guest(setup)
    assert list_findings(guest, prefix=AS_USER) == expected


def test_every_drive_is_audited_and_standby_is_respected(guest):
    """The kernel has suspended one drive, and the other has stopped without its knowledge."""
    device = "/sys/block/${sas_4kn#/dev/}/device/power"
    rotational = "/sys/block/${scsi_debug#/dev/}/queue/rotational"
    guest(f"""
        echo 'echo on > {device}/control; sg_start --start $scsi_debug >/dev/null' > /run/undo
        echo 1 > {rotational}; echo 'echo 0 > {rotational}' >> /run/undo
        sg_start --stop $scsi_debug
        echo 0 > {device}/autosuspend_delay_ms; echo auto > {device}/control
        until grep suspended {device}/runtime_status; do usleep 20000; done
        echo 600000 > {device}/autosuspend_delay_ms
    """)
    counters = [read_counters(guest, disk) for disk in ("sas_4kn", "scsi_debug")]
    audit = run_audit(guest, "")
    assert [read_counters(guest, disk) for disk in ("sas_4kn", "scsi_debug")] == counters
    assert guest(f"cat {device}/runtime_status").stdout == "suspended\n"

    names = {path: name for name, path in guest.disks.items()}
    assert {drive["device"] for drive in audit["drives"]} == set(names)
    assert {names[drive["device"]] for drive in audit["drives"] if drive["standby"]} == {
        "sas_4kn",
        "scsi_debug",
    }
    assert {(item["code"], names[item["device"]]) for item in audit["findings"]} == {
        ("misreported_sector_size", "wd20ears"),
        ("misreported_sector_size", "large_work"),
        ("shingled", "large"),
        ("host_managed", "zoned"),
        ("unchecked", "usb_storage"),
        ("unchecked", "sas_4kn"),
        ("unchecked", "scsi_debug"),
    }
    assert list_findings(guest, "sas_4kn") == set()


@pytest.mark.release
def test_unsupported_sector_size_is_found_and_fixed(guest):
    """QEMU accepts only multiples of 512, and the kernel rejects 1536 as it does 520."""
    rescan = "echo 1 > /sys/block/${raid#/dev/}/device/rescan"
    reformat = "sg_format --quick --format --wait $raid >/dev/null"
    guest(f"echo '{reformat} --size=512; {rescan}' > /run/undo")
    guest(f"{reformat} --size=1536; {rescan}")
    finding = find_finding(guest, "unsupported_sector_size", "$raid")
    assert "1536-byte sectors" in finding["message"]
    assert list_findings(guest, "raid", prefix=AS_USER) == {"unchecked disk"}
    guest(f"{list_quoted_commands(finding)[0]} --quick --wait $raid >/dev/null; {rescan}")
    assert list_findings(guest, "raid") == set()


@pytest.mark.parametrize(
    ("disk", "attributes", "expected"),
    [
        pytest.param(
            "nvme",
            {
                "device/device/current_link_speed": "8.0 GT/s PCIe",
                "device/device/current_link_width": "2",
                "device/device/max_link_speed": "16.0 GT/s PCIe",
                "device/device/max_link_width": "4",
            },
            "The PCIe link runs at 8 GT/s x2, but the drive can use 16 GT/s x4.",
            id="PCIe",
        ),
        pytest.param(
            "uas",
            {"device/../../../../speed": "480", "device/../../../../version": " 2.10"},
            "The USB link runs at 480 Mb/s, but the drive can use 5 Gb/s.",
            id="USB",
        ),
    ],
)
def test_slow_link_is_found(guest, disk, attributes, expected):
    """QEMU's links always run at full speed, so files are mounted over the attributes."""
    for index, (attribute, value) in enumerate(attributes.items()):
        guest(f"""
            cd -P /sys/block/${{{disk}#/dev/}}; path=$(realpath {attribute})
            echo '{value}' > /tmp/attribute{index}; mount --bind /tmp/attribute{index} $path
            echo umount $path >> /run/undo
        """)
    assert find_finding(guest, "link_speed_limited", f"${disk}")["message"] == expected


def test_list_and_probe_print_audit_findings(guest):
    guest(stacks.make_ext4("$large_work", 1024))
    message = find_finding(guest, "block_size_too_small")["message"]
    assert message in guest("truesector list $large_work").stdout
    assert message in guest(f"truesector run $large_work {SHORT_RUN}").stdout
    guest(f": > {TRACER}/trace")


@pytest.mark.parametrize(
    ("home", "prefix"),
    [("/root", ""), pytest.param("/tmp/home", "SUDO_UID=1000", id="the user who ran sudo")],
)
def test_saved_probe_applies_to_its_drive_only(guest, home, prefix):
    guest(f"""
        echo 'rm -rf {home}/.config {home}/.local /tmp/home /etc/passwd' > /run/undo
        echo user:x:1000:1000::/tmp/home:/bin/sh > /etc/passwd
        mkdir -p {home}/.config/truesector; echo {SEED.hex()} > {home}/.config/truesector/key
        HOME={home} truesector list $work --output /tmp/identity.json; : > {TRACER}/trace
    """)
    identity = json.loads(verify_envelope(guest("cat /tmp/identity.json").stdout))
    report = make_example_report() | {"drive": identity["drive"], "tests": {}}
    guest(f"""
        cd {home}/.local/state/truesector; echo '{{' > damaged.json
        echo '{json.dumps(sign_report(report))}' > probe.json
    """)
    guest(stacks.make_partitions(63, size="8M", disk="$work"))
    audit = run_audit(guest, "$work $spare", prefix)
    sources = {drive["device"]: drive["physical_sector_source"] for drive in audit["drives"]}
    assert sources == {guest.disks["work"]: "probe", guest.disks["spare"]: "reported"}
    misaligned, misreported = audit["findings"]
    assert "take 9.0 times as long" in misaligned["cost"]
    assert "a probe on this machine measured 4096" in misreported["message"]
