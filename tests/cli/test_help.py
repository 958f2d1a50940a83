"""What helps at the prompt: `--help`, and completion in a shell."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from linkcheck.cli.check import command
from tests.support.doors import ROOT, system_program


def test_help_has_each_option_once_and_the_common_ones_first(cli):
    _, *parts = re.split(r"^(\w[\w ]+):\n", cli("check", "--help").stdout, flags=re.MULTILINE)
    sections = [re.findall(r"^  (?:-\w, )?(--[\w-]+)", text, re.MULTILINE) for text in parts[1::2]]
    assert parts[0] == "Common options"
    assert {"--output", "--failure-text", "--exclude", "--resume"} <= set(sections[0])
    assert max(map(len, sections)) <= 12
    flags = ["--help", *(each.opts[-1] for each in command.params if each.param_type_name == "option")]
    assert sorted(flag for section in sections for flag in section) == sorted(flags)


def test_a_short_help_has_no_sections(cli):
    assert re.findall(r"^\w[\w ]+:$", cli("prune", "--help").stdout, re.MULTILINE) == ["Options:"]


@pytest.mark.parametrize(
    ("shell", "typed", "offered"),
    [
        ("zsh", "che", "plain\ncheck\n"),
        ("zsh", "site -o rep", "file\nrep\n"),
        ("fish", "check --failure-t", "plain,--failure-text\t"),
        ("fish", "keys list --db li", "file,li\n"),
        ("bash", "check urls.txt do", "file,do\n"),
        ("bash", "url-checker ur", "file,ur\n"),
        ("bash", "archive --name-format h", "plain,hostname\n"),
    ],
)
def test_a_shell_is_offered_commands_flags_and_files(cli, tmp_path, shell, typed, offered):
    words = typed.split()
    asking = {"COMP_WORDS": f"linkcheck {typed}", "COMP_CWORD": words[-1] if shell == "fish" else str(len(words))}
    run = cli(env=os.environ | asking | {"_LINKCHECK_COMPLETE": f"{shell}_complete"})
    assert (run.returncode, run.stdout[: len(offered)], run.stderr, list(tmp_path.iterdir())) == (0, offered, "", [])


def test_the_manuals_line_sets_up_bash():
    [line] = re.findall(r"^.*bash_source.*", (ROOT / "docs/install.md").read_text(), re.MULTILINE)
    press_tab = "COMP_WORDS=(linkcheck check --res) COMP_CWORD=2; $(complete -p linkcheck | grep -o '_linkcheck\\w*')"
    script = f'{line}\n{press_tab} linkcheck; echo "${{COMPREPLY[@]}}"'
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    run = subprocess.run([system_program("bash"), "-c", script], env=environment, capture_output=True, text=True)
    assert (run.stdout, run.stderr) == ("--resolve --resume\n", "")
