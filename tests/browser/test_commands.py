"""The shell commands on the pages run unmodified."""

import json
import os
import subprocess

import pytest


def get_commands(page, path):
    page.goto(path)
    return page.locator(".command code").all_text_contents()


def run_shell(command, directory):
    # A minimal environment keeps MAKEFLAGS out. Optimisation would only slow the build.
    environment = {"PATH": os.environ["PATH"], "HOME": str(directory), "CFLAGS": "-O0"}
    process = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", command],
        cwd=directory,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


def test_data_page_commands_succeed(page, tmp_path):
    *lookups, dump = [
        command for command in get_commands(page, "/data") if command.startswith("curl")
    ]
    drive, batch, drive_list = (json.loads(run_shell(command, tmp_path)) for command in lookups)
    assert drive["misreports"] is True
    assert len(batch["results"]) == 2
    assert drive_list["results"]
    for row in drive_list["results"]:
        assert (row["shingled"], row["error_recovery_control"]) == (False, True)
    run_shell(dump, tmp_path)
    assert "truesector-dump" in (tmp_path / "dump.ndjson").read_text()[:100]


@pytest.mark.release
@pytest.mark.parametrize("marker", ["tar xz", "sha256sum"], ids=["source", "binary"])
def test_contribute_page_commands_give_a_working_client(page, site, tmp_path, marker):
    commands = get_commands(page, "/contribute")
    [install_command] = [command for command in commands if marker in command]
    run_shell(install_command, tmp_path)
    assert f"./truesector upload result.json --server {site.url}" in commands
    output = run_shell(f"./truesector lookup WD20EARS --server {site.url}", tmp_path)
    assert "Advanced Format" in output
