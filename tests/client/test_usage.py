"""Command-line errors, --help, and the generated man page and completions."""

import re
import shlex
import subprocess

import pytest

from tests.client.program import BUILD_DIRECTORY, Client
from tests.client.terminal import run_on_terminal

COMMANDS = ["audit", "list", "lookup", "bench", "probe", "run", "show", "upload", "withdraw"]


def list_options(client, command):
    return re.findall(r"^  (-[a-z-]+) ", client(command, "--help").stdout, re.MULTILINE)


@pytest.mark.parametrize(
    ("line", "expected_error"),
    [
        ("", "a command is needed"),
        ("prob missing", '"prob" is not a command'),
        ("probe", "probe needs a TARGET"),
        ("upload", "upload needs a FILE"),
        ("run missing other", '"other" is a second'),
        ("run missing --force", "--force is not an option"),
        ("run missing --server", "--server needs a value"),
        ("run -h", "-h is phybs's largest size"),
        ("probe missing --exact", "probe does not take --exact"),
        ("run missing --dest", "--destroy must be spelled out"),
        ("run missing --rewrite --destroy", "choose one"),
        ("run missing --rewrite -w", "choose one"),
        ("run missing -t 1.5G", '-t must be a size such as 4096, 8K, 128M or 2G, got "1.5G"'),
        ("run missing --tests seek,smr", 'there is no test "smr"'),
        ("run missing --timeout soon", "--timeout must be from 1 to 3600 seconds"),
        ("run missing --timeout 0", "--timeout must be from 1 to 3600 seconds"),
        ("run missing --timeout 3601", 'from 1 to 3600 seconds, got "3601"'),
        ("run missing --patience 1", "--patience is not an option"),
        ("run missing --json --table", "one of --json, --table and --output -"),
        ("run missing --output /dev/zero", "/dev/zero is a device"),
        ("run missing --output ''", "--output must not be empty"),
        ("run missing --upload --server example", "must start with http:// or https://"),
        ("run missing --model ''", "--model must be 1 to 64 printable ASCII characters"),
        ("run missing --model 'WD\u00a0Red'", "--model must be 1 to 64 printable ASCII characters"),
        ("run missing --firmware CC32", "--firmware needs --model"),
    ],
)
def test_invalid_command_line_prints_the_cause(client, line, expected_error):
    process = client(*shlex.split(line), status=1)
    assert expected_error in process.stderr
    assert "--help" in process.stderr
    assert process.stdout == ""
    assert list(client.home.iterdir()) == []


@pytest.mark.parametrize("line", ["--help", "-h", "help"])
def test_overview_lists_every_command(client, line):
    assert re.findall(r"^  ([a-z]+)  +[A-Z]", client(line).stdout, re.MULTILINE) == COMMANDS


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples_and_fits_80_columns(client, command):
    text = client(command, "--help").stdout
    assert re.search(rf"Examples:\n  truesector {command}", text)
    assert max(map(len, text.splitlines())) <= 80
    assert client("help", command).stdout == text


@pytest.mark.parametrize("command", COMMANDS)
def test_man_page_lists_every_option(client, command):
    man_page = (
        (BUILD_DIRECTORY / "truesector.1").read_text().replace("\\-", "-").replace("Fl ", "-")
    )
    options = list_options(client, command)
    assert "--json" in options
    for option in options:
        assert re.search(rf"^\.It .*{option}\b", man_page, re.MULTILINE), option


@pytest.mark.usefixtures("client")
def test_man_page_passes_mandoc_lint():
    subprocess.run(["mandoc", "-Tlint", "-Wwarning", BUILD_DIRECTORY / "truesector.1"], check=True)


COMPLETIONS = {
    "truesector loo": "lookup",
    "truesector run --e": "--exact",
    "truesector probe --ti": "--timeout",
    "truesector show --o": "--output",
    "truesector run --tests sw": "sweep",
    "truesector bench --engine io": "io_uring",
    "truesector show --output res": "result.json",
    "truesector upload res": "result.json",
}


@pytest.mark.parametrize(
    ("shell", "arguments", "setup"),
    [
        ("bash", ["--norc"], ". ./_truesector"),
        ("zsh", ["-f"], "fpath=($PWD $fpath); autoload compinit; compinit -u -D"),
    ],
)
def test_tab_completes_in_an_interactive_shell(client, shell, arguments, setup):
    (client.home / "_truesector").symlink_to(BUILD_DIRECTORY / f"truesector.{shell}")
    (client.home / "result.json").touch()
    expected = COMPLETIONS | {
        "truesector run --tests seek,sw": "seek,sweep",
        "truesector probe --e": "--e",
    }
    stub = 'truesector() { echo "${@: -1}" >>completed; }'
    lines = [setup, stub, *(f"{line}\t" for line in expected), "exit\n"]
    run_on_terminal(Client(client.home, shell), *arguments, input_text="\n".join(lines))
    assert (client.home / "completed").read_text().split() == list(expected.values())


@pytest.mark.parametrize(("line", "expected"), COMPLETIONS.items())
def test_fish_completes(client, line, expected):
    (client.home / "result.json").touch()
    script = "source $argv[1]; complete -C $argv[2]"
    fish = Client(client.home, "fish")
    output = fish("--no-config", "-c", script, BUILD_DIRECTORY / "truesector.fish", line).stdout
    assert re.findall(r"^\S+", output, re.MULTILINE) == [expected]


@pytest.mark.usefixtures("client")
def test_bash_completion_passes_shellcheck():
    subprocess.run(["shellcheck", BUILD_DIRECTORY / "truesector.bash"], check=True)
