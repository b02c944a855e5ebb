"""The site installed as its users install it, away from the checkout."""

import re
import shutil
import subprocess
import sys
import zipfile

import pytest
import requests

from tests import factories
from tests.paths import ROOT
from tests.servers import Site

pytestmark = pytest.mark.release


@pytest.fixture
def source(tmp_path):
    """A new git repository of the working tree: the build must create its own generated files."""
    directory = tmp_path / "source"
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).splitlines():
        if (ROOT / name).is_file():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, directory / name)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for arguments in (["init"], ["add", "."], [*author, "commit", "--message=Snapshot"]):
        subprocess.run(["git", *arguments], cwd=directory, check=True, capture_output=True)
    return directory


def build_wheel(source):
    command = [sys.executable, "-m", "build", "--no-isolation", "--outdir", source.parent, source]
    subprocess.run(command, check=True)
    [wheel] = source.parent.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert not [name for name in archive.namelist() if "node_modules" in name]
        assert any(name.endswith("/licenses/LICENSE") for name in archive.namelist())
    return wheel


def get_git_url(source):
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("get_requirement", [build_wheel, get_git_url])
def test_installed_site_serves_outside_checkout(tmp_path, source, get_requirement):
    venv = tmp_path / "venv"
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    subprocess.run([venv / "bin/pip", "install", "--quiet", get_requirement(source)], check=True)
    shutil.rmtree(source)

    with Site(tmp_path / "data", program=[venv / "bin/truesector-site"]) as site:
        assert requests.get(f"{site.url}/api/v1/drives/HD204UI").json()["advanced_format"] is True
        response = requests.post(
            f"{site.url}/api/v1/runs", factories.sign_document(factories.make_report())
        )
        assert response.json()["verdict"]["outcome"] == "penalty"
        pages = (
            requests.get(response.json()["url"]).text + requests.get(f"{site.url}/contribute").text
        )
        asset_paths = set(re.findall(r'"(/static/[^"]+|/[^"]+\.tar\.gz)"', pages))
        assert any("chart.umd" in path for path in asset_paths)
        assert any(path.endswith(".tar.gz") for path in asset_paths)
        assert [path for path in asset_paths if not requests.get(site.url + path).ok] == []
