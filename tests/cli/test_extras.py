import subprocess
import sys

import pytest

WITHOUT = "import sys; sys.modules[sys.argv.pop(1)] = None; import linkcheck.cli as cli; cli.main()"


@pytest.mark.parametrize(
    ("module", "flags"), [("scrapy_playwright", ["--render"]), ("distributed", ["--cluster", "tcp://127.0.0.1:1"])]
)
def test_an_option_whose_extra_is_missing_is_refused_before_a_run_is_made(web, tmp_path, module, flags):
    command = [sys.executable, "-c", WITHOUT, module, "check", web.site().url(), *flags]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n"), list(tmp_path.iterdir())) == (2, 1, [])
    assert f"[{flags[0][2:]}]" in done.stderr
