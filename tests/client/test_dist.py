"""The binaries of `make dist`. qemu-user runs both, so the host's architecture does not matter."""

import re
import subprocess

import pytest
import requests

from tests.client.program import SOURCE_DIRECTORY, Client
from tests.proxy import Deployment
from tests.simdrive import SimDrive

pytestmark = [pytest.mark.release, pytest.mark.xdist_group("dist")]


@pytest.fixture(scope="module")
def deployment(tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("deployment"), None, replicas=1) as deployment:
        yield deployment


@pytest.fixture(params=["x86_64", "aarch64"])
def client(request, tmp_path):
    binary = SOURCE_DIRECTORY / f"dist/truesector-linux-{request.param}"
    headers = subprocess.check_output(["readelf", "--program-headers", binary], text=True)
    assert "LOAD" in headers
    assert "INTERP" not in headers
    launcher = tmp_path / "truesector"
    launcher.write_text(f'#!/bin/sh\nexec qemu-{request.param} "{binary}" "$@"\n')
    launcher.chmod(0o755)
    return Client(tmp_path / "home", launcher)


def test_lookup_verifies_the_certificate(client, deployment):
    arguments = ("lookup", "WD20EARS", "--server", deployment.url)
    assert "certificate" in client(*arguments, status=4).stderr
    client.environment["SSL_CERT_FILE"] = deployment.certificate
    assert client.json(*arguments)["advanced_format"] is True


@pytest.mark.root
def test_probe_uploads_its_verdict_over_https(client, deployment):
    client.environment["SSL_CERT_FILE"] = deployment.certificate
    with SimDrive("wd10ears") as drive:
        arguments = (drive.path, "--destroy", "--yes", "--upload", "--server", deployment.url)
        output = client("probe", *arguments).stdout
    run_id = re.search(r"/runs/(\w+)", output)[1]
    run = requests.get(f"{deployment.url}/api/v1/runs/{run_id}", verify=deployment.certificate)
    assert run.json()["verdict"]["unit_bytes"] == 4096
