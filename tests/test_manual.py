"""The manual's links resolve, and it lists every setting and command of the site."""

import re

import pytest

from tests.paths import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "app/data/README.md"])
RUNNING_PAGE = (ROOT / "docs/running.md").read_text()


def list_anchors(path):
    headings = re.findall(r"^#+ (.+)", path.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_relative_links_resolve(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in list_anchors(target), f"{name}#{anchor}"


def test_each_setting_has_one_table_row():
    settings_source = (ROOT / "app/config/settings.py").read_text()
    names = {
        *re.findall(r'get_setting\(\s*"(?!XDG_)(\w+)"', settings_source),
        *re.findall(r"\$\{(\w+)", (ROOT / "docker-compose.yml").read_text()),
    }
    assert sorted(re.findall(r"^\| `([A-Z_]+)` \|", RUNNING_PAGE, re.MULTILINE)) == sorted(names)


def test_each_command_is_listed():
    names = {path.stem for path in ROOT.glob("app/management/commands/[a-z]*.py")}
    assert names
    assert names <= set(re.findall(r"`(\w+)`", RUNNING_PAGE))
