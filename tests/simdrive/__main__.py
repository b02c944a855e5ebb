"""Run a command against a simulated drive attached as a real Linux block device.

usage: python -m tests.simdrive PROFILE [name=value ...] [options] -- COMMAND [ARG ...]

Every {} in the command is replaced by the device's path.
"""

import argparse
import json
import shutil
import subprocess
import sys
import time

from tests.simdrive import PROFILES, SimDrive


def parse_arguments():
    parser = argparse.ArgumentParser(usage=argparse.SUPPRESS, description=__doc__)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument("profile", choices=PROFILES)
    parser.add_argument("overrides", nargs="*", metavar="name=value")
    parser.add_argument("--size-mib", type=int, default=16384)
    parser.add_argument("--logical", type=int, default=512, help="the reported sector size")
    parser.add_argument("--filled", action="store_true", help="fill it, and verify it afterwards")
    parser.add_argument("--trace", help="keep the list of requests that reached the drive")
    separator_index = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    options, command = (
        parser.parse_intermixed_args(sys.argv[1:separator_index]),
        sys.argv[separator_index + 1 :],
    )
    if not command:
        parser.error("give the command after --")
    return options, command


def main():
    options, command = parse_arguments()
    overrides = dict(argument.partition("=")[::2] for argument in options.overrides)
    drive_options = {
        "size_mib": options.size_mib,
        "logical": options.logical,
        "filled": options.filled,
    }
    with SimDrive(options.profile, **drive_options, **overrides) as drive:
        initial_digest = options.filled and drive.compute_digest()
        start = time.monotonic()
        status = subprocess.run(
            [argument.replace("{}", drive.path) for argument in command]
        ).returncode
        report = {
            "status": status,
            "seconds": round(time.monotonic() - start, 3),
        } | drive.compute_totals()
        if options.filled:
            report["intact"] = drive.compute_digest() == initial_digest
        if options.trace:
            shutil.copyfile(drive.trace, options.trace)
    print("simdrive:", json.dumps(report), file=sys.stderr)
    return status


if __name__ == "__main__":
    sys.exit(main())
