"""`make install`, the static build and the Debian package."""

import json
import re
import shlex
import shutil
import subprocess

import pytest
import requests

import app
from tests.client.program import BUILD_DIRECTORY, SOURCE_DIRECTORY, Client, run_make
from tests.simdrive import SimDrive

INSTALLED_FILES = {
    "bin/truesector",
    "share/man/man1/truesector.1",
    "share/bash-completion/completions/truesector",
    "share/zsh/site-functions/_truesector",
    "share/fish/vendor_completions.d/truesector.fish",
}


def list_files(directory):
    return {str(path.relative_to(directory)) for path in directory.rglob("*") if path.is_file()}


def test_install_and_uninstall_use_prefix_and_destdir(tmp_path):
    stage = tmp_path / "a stage"
    run_make("install", f"DESTDIR={stage}", "PREFIX=/opt/tools")
    assert list_files(stage / "opt/tools") == INSTALLED_FILES
    Client(tmp_path / "home", stage / "opt/tools/bin/truesector")("--version")
    run_make("uninstall", f"DESTDIR={stage}", "PREFIX=/opt/tools")
    assert list_files(stage) == set()


def run_suggested_curl_command(process):
    command = shlex.split(re.search(r"^  (curl .*)", process.stderr, re.MULTILINE)[1])
    return json.loads(subprocess.check_output([*command, "--fail", "--silent"]))


@pytest.mark.root
def test_static_build_has_no_interpreter_and_uploads_through_curl(tmp_path, site):
    run_make("static")
    client = Client(tmp_path, BUILD_DIRECTORY / "static/truesector")
    headers = subprocess.check_output(["readelf", "--program-headers", client.binary], text=True)
    assert "LOAD" in headers
    assert "INTERP" not in headers
    with SimDrive("instant") as drive:
        arguments = ("run", "--exact", "-t", "64K", drive.path, "--destroy", "--yes")
        process = client(*arguments, "--upload", "--server", site.url, status=4)
    run_id = run_suggested_curl_command(process)["id"]
    (result_path,) = client.list_results()
    assert run_id in client("show", result_path).stdout
    run_suggested_curl_command(
        client("withdraw", result_path, "--server", f"{site.url}/", status=4)
    )
    assert requests.get(f"{site.url}/api/v1/runs/{run_id}", timeout=60).status_code == 404


@pytest.mark.release
def test_debian_package_builds_and_its_program_runs(tmp_path):
    source, unpacked = tmp_path / "source", tmp_path / "unpacked"
    shutil.copytree(SOURCE_DIRECTORY, source, ignore=shutil.ignore_patterns("build*"))
    subprocess.run(["dpkg-buildpackage", "--build=binary", "--no-sign"], cwd=source, check=True)
    (package,) = tmp_path.glob("truesector_*.deb")
    subprocess.run(["dpkg-deb", "--extract", package, unpacked], check=True)
    fields = subprocess.check_output(["dpkg-deb", "--field", package], text=True)
    version = app.__version__
    assert f"Version: {version}\n" in fields
    assert re.search(r"^Depends: .*libcurl.*libsodium", fields, re.MULTILINE)
    assert list_files(unpacked / "usr/share") >= {
        "man/man1/truesector.1.gz",
        "bash-completion/completions/truesector",
        "zsh/vendor-completions/_truesector",
        "fish/vendor_completions.d/truesector.fish",
    }
    client = Client(tmp_path / "home", unpacked / "usr/bin/truesector")
    assert client("--version").stdout.startswith(f"truesector {version} ")
