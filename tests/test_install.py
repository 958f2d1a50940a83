"""The built package, away from the checkout. Its dependencies are borrowed from this environment."""

import os
import shutil
import subprocess
import sys
import zipfile

from tests.support.doors import ROOT


def test_the_wheel_holds_every_file_and_runs_by_itself(web, tmp_path):
    source = tmp_path / "source"
    shutil.copytree(ROOT / "linkcheck", source / "linkcheck", ignore=shutil.ignore_patterns("__pycache__"))
    files = {str(path.relative_to(source)) for path in source.rglob("*") if path.is_file()}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    build = "from setuptools.build_meta import build_wheel; build_wheel('..')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    shutil.rmtree(source)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert files - set(wheel.namelist()) == set()
        wheel.extractall(tmp_path / "installed")
    script = "import linkcheck.cli as cli; print(cli.__file__); cli.main()"
    run = subprocess.run(
        [sys.executable, "-c", script, "check", web.site().url()],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path / "installed")},
        capture_output=True,
        text=True,
    )
    assert run.stdout == f"{tmp_path}/installed/linkcheck/cli/__init__.py\nRun 1: 1 link, 1 ok.\n"
