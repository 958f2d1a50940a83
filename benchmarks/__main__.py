"""`python -m benchmarks [NAME ...] [--scale X]` runs each `bench_NAME.py` here, or all of them."""

import argparse
import compileall
import pkgutil
import subprocess
import sys
from pathlib import Path

import linkcheck

NAMES = [
    module.name.removeprefix("bench_")
    for module in pkgutil.iter_modules([str(Path(__file__).parent)])
    if module.name.startswith("bench_")
]

parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Reproduce the figures in docs/speed.md.")
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
parser.add_argument("--scale", type=float, default=1, help="below 1 for a quick look")
arguments = parser.parse_args()
if unknown := set(arguments.names) - set(NAMES):
    parser.error(f"no such benchmark: {', '.join(unknown)}")
compileall.compile_dir(Path(linkcheck.__file__).parent, quiet=1)  # As an installed package is, and the peers are.
for name in arguments.names or NAMES:
    print(f"\n## {name}", flush=True)
    # Each in a process of its own: a child's peak memory is never reported as less than its parent's.
    program = f"from benchmarks.bench_{name} import run; run({arguments.scale})"
    if subprocess.run([sys.executable, "-c", program]).returncode:
        sys.exit(f"the benchmark {name} failed")
