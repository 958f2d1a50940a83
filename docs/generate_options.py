"""Writes options.md from the options' declaration: `python docs/generate_options.py`."""

from pathlib import Path

from linkcheck.cli.flags import sections
from linkcheck.options import SPECS, Options

INTRODUCTION = """\
# Options

An option has one name everywhere, and `-` and `_` in it are the same: `--failure-text` on the command line,
`-a failure_text=` for Scrapy, `failure_text=` in Python and in [linkcheck.toml](configuration.md). A time is in
seconds, or has a unit: `500ms`, `5m`, `24h`, `7d`. A command's `--help` adds the flags that only it has, such as `-o`.

This page is written by `docs/generate_options.py`.
"""


def row(name: str) -> str:
    spec, default = SPECS[name], getattr(Options, name)
    flag = f"--{name.replace('_', '-')} {spec.metavar or ''}".strip()
    shown = f"`{default:g}`" if isinstance(default, float) else f"`{default}`"
    cells = (f"`{flag}`", shown if default else "", spec.help + " Repeatable." * spec.repeatable)
    return " | ".join(["", *(cell.replace("|", r"\|") for cell in cells), ""]).strip() + "\n"


def page() -> str:
    return INTRODUCTION + "".join(
        f"\n## {title}\n\n| Option | Default | Effect |\n|---|---|---|\n{''.join(map(row, names))}"
        for title, names in sections().items()
    )


if __name__ == "__main__":
    Path(__file__).with_name("options.md").write_text(page(), "utf-8")
