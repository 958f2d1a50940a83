"""What the GitHub action runs. Its inputs come in the environment, so that no shell ever reads them."""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from linkcheck.errors import Exit, OptionError
from linkcheck.options.declare import flag
from linkcheck.reports.terminal import complain


def main() -> int:
    try:
        arguments, fails = _read_inputs()
    except OptionError as error:
        complain(error)
        return error.exit_code
    report = Path(tempfile.mkdtemp(prefix="linkcheck-", dir=os.environ.get("RUNNER_TEMP")), "report.md")
    # -P, or a linkcheck.py in the repository under test would be run in our place.
    linkcheck = [sys.executable, "-P", "-m", "linkcheck"]
    code = subprocess.call([*linkcheck, arguments[0], "-o", str(report), *arguments[1:]])
    outputs = f"exit-code={code}\n"
    if report.exists():
        _append("GITHUB_STEP_SUMMARY", report.read_bytes())
        outputs += f"report={report}\n"
    _append("GITHUB_OUTPUT", outputs.encode())
    return Exit.FINE if code == Exit.BROKEN_LINKS and report.exists() and not fails else code


def _read_inputs() -> tuple[list[str], bool]:
    command = os.environ["INPUT_COMMAND"]
    if command not in ("check", "site"):
        raise OptionError("the input 'command' must be check or site")
    try:
        return [command, *shlex.split(os.environ["INPUT_ARGS"])], flag(os.environ["INPUT_FAIL"])
    except ValueError as error:
        raise OptionError(f"the input 'args' or 'fail' cannot be read: {error}") from None


def _append(variable: str, data: bytes) -> None:
    if path := os.environ.get(variable):
        with open(path, "ab") as file:
            file.write(data)


if __name__ == "__main__":
    sys.exit(main())
