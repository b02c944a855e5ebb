"""`bench` on a ZFS pool, with a real SATA driver."""

import json

from tests.guest.test_guards import ZFS


def test_pool_name_stands_for_reads_of_its_member(guest):
    read_counters = "awk '{print $5, $7}' /sys/block/${work#/dev/}/stat"
    # zfs-fuse is stopped, so that any write would be the client's.
    guest(ZFS + "kill -STOP $!; sync")
    before, line, after = guest(
        f"{read_counters}; truesector bench tank --json; {read_counters}"
    ).stdout.splitlines()
    assert after == before
    report = json.loads(line)
    assert (report["target"]["access"], report["target"]["in_use"]) == ("read", True)
    assert report["drive"]["capacity_bytes"] == guest.get_image_path("work").stat().st_size
    assert [row["operation"] for row in report["tests"]["workloads"]] == ["read"] * 4
    assert report["drive"]["link"]["bits_per_second"] == 1_500_000_000


def suspend_drive(guest, disk):
    power = f"/sys/block/${{{disk}#/dev/}}/device/power"
    guest(f"""
        echo "echo on > {power}/control" >> /run/undo
        echo 0 > {power}/autosuspend_delay_ms; echo auto > {power}/control
        until grep suspended {power}/runtime_status; do usleep 20000; done
    """)


def test_drive_in_standby_is_reported_only_if_a_pool_member_is_missing(guest):
    guest(ZFS.replace("tank $work", "tank mirror $work $spare") + "zpool export tank")
    suspend_drive(guest, "large_work")
    assert "unchecked member" not in guest("truesector audit tank").stdout
    suspend_drive(guest, "spare")
    assert "unchecked member" in guest("truesector audit tank").stdout
