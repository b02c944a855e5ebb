"""Synthetic runs that together cover every part of the pages. None is from a real drive."""

from tests import factories

MODEL, OTHER_MODEL, PROBED_MODEL = "WD30TEST", "ST3000TEST", "TESTSSD 480"
MARKUP_NAME = "<img src=x onerror=alert(1)> \"'&/?#% {{7*7}}"
MARKUP_FIRMWARE = "\"><svg onload=alert(2)>'"


def make_additional_tests(speed_factor=1.0, collapses=True):
    """Return every additional test, with a boundary at 4 MiB and an optional collapse at 6 GiB."""

    def make_entry(count, request_ms, **fields):
        return {
            "count": count,
            "elapsed_ns": round(count * request_ms * 1e6 / speed_factor),
            **fields,
        }

    seeks = {"full_stroke": 27, "half_stroke": 20, "quarter_stroke": 16, "short_forward": 6}
    return {
        "sequential": [
            make_entry(2048, 1.1, operation="read", size=2**17),
            make_entry(2048, 1.25, operation="write", size=2**17),
        ],
        "seek": [
            make_entry(100, request_ms, pattern=pattern) for pattern, request_ms in seeks.items()
        ],
        "sync_write": [make_entry(100, 11.2, size=4096), make_entry(100, 11.5, size=8192)],
        "boundaries": [
            {
                "boundary_bytes": 2**shift,
                "count": 32,
                "before_ns": 400_000,
                "across_ns": 900_000 if shift >= 22 else 399_000 + 1_000 * (shift % 4),
                "after_ns": 400_000,
            }
            for shift in range(15, 25)
        ],
        "sustained": [
            make_entry(256, 190 if collapses and interval >= 24 else 14 + interval % 3, size=2**20)
            for interval in range(40)
        ],
    }


def make_probe_report(unit_bytes=8192, iteration_count=12):
    """Return an SSD's probe report: samples at each offset, and no passes."""
    samples = [
        {
            "round": 3 * iteration + size_index,
            "size": size,
            "offset": offset,
            "count": 256,
            "elapsed_ns": (90_000 if size % unit_bytes or offset else 30_000) * (1000 + iteration),
        }
        for iteration in range(iteration_count)
        for size_index, size in enumerate((unit_bytes // 2, unit_bytes, 2 * unit_bytes))
        for offset in (0, 512, 1024, 2048, 4096)
        if offset < size
    ]
    return factories.make_report(
        PROBED_MODEL,
        method="probe",
        passes=[],
        samples=samples,
        rotation_rpm=0,
        capacity_bytes=480_103_981_056,
    )


def make_reports():
    """Return reports in upload order, keyed by a name that is also their signer's."""
    target = {"access": "scratch", "filesystem": "ext4", "in_use": False}

    def make_full_report(speed_factor, firmware="1.0"):
        return factories.make_report(
            firmware=firmware,
            tps=1500 * speed_factor,
            slowdown=55 * speed_factor,
            # An anonymous collapse on other firmware would be disputed.
            tests=make_additional_tests(speed_factor, collapses=firmware == "1.0"),
            target=target,
            write_cache=True,
        )

    return {
        "slowest": make_full_report(0.7),
        "middle": make_full_report(1.0),
        "fastest": make_full_report(1.4),
        "newer firmware": make_full_report(1.2, "2.0"),
        "disputed": factories.make_report(unit_bytes=None),
        "quarantined": factories.make_report(tps=900_000),
        "512n": factories.make_report(
            OTHER_MODEL, unit_bytes=None, tps=900, tests=make_additional_tests(1.3, collapses=False)
        ),
        "probe": make_probe_report(),
        "reads": factories.make_report(
            "ST1000READ", passes=factories.make_passes(None, operation="read")
        ),
        "identity": factories.make_identity_report("ST2000SEEN", physical_sector_bytes=4096),
        "virtual": factories.make_report("loop", transport="virtual", rotation_rpm=None),
        "hostile": factories.make_report(
            MARKUP_NAME, MARKUP_FIRMWARE, client={"version": MARKUP_NAME, "system": MARKUP_NAME}
        ),
    }
