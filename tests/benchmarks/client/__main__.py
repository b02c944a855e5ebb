"""Measure the client against each of its goals, on simulated drives, and print Markdown.

Run it as root on a quiet machine. It writes only to loop devices that it makes itself.
"""

import argparse
import os
import shutil
import signal
import sys
import tempfile

from tests.benchmarks.client import audit, overhead, random_drives, simulated, workloads
from tests.client.program import Client

PARTS = {
    "probe": simulated.benchmark_destructive_probe,
    "safe": simulated.benchmark_nondestructive_probe,
    "run": simulated.benchmark_adaptive_run,
    "exact": simulated.benchmark_exact_run,
    "findings": simulated.benchmark_findings,
    "random": random_drives.benchmark_random_drives,
    "overhead": overhead.benchmark_overhead,
    "audit": audit.benchmark_audit,
    "bench-drives": workloads.benchmark_simulated_drives,
    "bench-virtual": workloads.benchmark_virtual_drives,
    "bench-memory": workloads.benchmark_memory_device,
    "bench-peak": workloads.benchmark_peak_rate,
}


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.client", description=__doc__)
    parser.add_argument("--only", action="append", choices=PARTS, help="run just this part")
    names = parser.parse_args().only or PARTS
    if os.geteuid() != 0 or not (shutil.which("fio") and shutil.which("time")):
        sys.exit("This needs root, fio and GNU time: run `sudo make benchmark`.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that devices get detached
    print("| Case | Goal | TrueSector | fio | Met |\n| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as home:
        client = Client(home)
        for name in names:
            for row in PARTS[name](client):
                met = {True: "yes", False: "**no**", None: ""}[row.is_met]
                print(f"| {row.case} | {row.goal} | {row.result} | {row.fio} | {met} |", flush=True)


if __name__ == "__main__":
    main()
