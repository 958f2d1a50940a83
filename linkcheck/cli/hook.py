"""What the pre-commit hook runs: `linkcheck check`, with its store in git's own folder and so out of the work tree."""

import subprocess
import sys

from linkcheck.cli import group, run_command

if __name__ == "__main__":
    store = subprocess.check_output(["git", "rev-parse", "--git-path", "linkcheck.db"], text=True).removesuffix("\n")
    run_command(group, args=["check", "--db", store, *sys.argv[1:]], prog_name="linkcheck")
