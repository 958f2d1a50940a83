"""Timing a command, and printing figures as the docs show them."""

import os
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

LINKCHECK = str(Path(sys.executable).with_name("linkcheck"))


@dataclass
class Measured:
    seconds: float
    cpu_seconds: float  # With the children that it waited for.
    peak_mb: float  # Of its largest process.
    exit_code: int


def timed(command: Sequence[object], folder: Path, allowed_exits: Sequence[int] = (0, 1)) -> Measured:
    """Runs it in `folder`, with its output in `folder/log`."""
    with open(folder / "log", "wb") as log:
        began = time.monotonic()
        process = subprocess.Popen(
            list(map(str, command)), cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - began
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in allowed_exits:
        raise SystemExit(f"{command} exited with {process.returncode}:\n{(folder / 'log').read_text()[-2000:]}")
    return Measured(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, process.returncode)


def bytes_received(device: str) -> int:
    """So far, in this process's network namespace."""
    lines = (line.replace(":", " ").split() for line in Path("/proc/self/net/dev").read_text().splitlines())
    return next(int(words[1]) for words in lines if words[0] == device)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Markdown, a row at a time."""
    print(f"\n| {' | '.join(headings)} |\n|{'---|' * len(headings)}", flush=True)
    for row in rows:
        print_row(row)


def print_row(row: Sequence[object]) -> None:
    print(f"| {' | '.join(map(_cell, row))} |", flush=True)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.2f}" if value < 100 else f"{value:,.0f}"
    return f"{value:,}" if isinstance(value, int) else str(value)
