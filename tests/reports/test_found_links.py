"""What people and CI systems get of links that were found in documents."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from linkcheck.store.database import Store
from linkcheck.store.notes import set_note
from tests.support.browser import in_browser
from tests.support.doors import ROOT, system_program


@pytest.fixture
def manual(tmp_path):
    (tmp_path / "docs").mkdir()
    for n in range(7):
        (tmp_path / f"docs/{n}.md").write_text(f"# Part\n\n[a](lost.js#{n}) [b](0.md#part)\n")
    (tmp_path / "docs/a, b%.md").write_text("é [c](0.md#pert)\n[d](<##[error]{1}%0A.md>)\n\n[e][nowhere]\n")
    return tmp_path


def test_the_terminal_and_markdown_have_each_target_once(manual, cli):
    lines = cli("check", "docs").stdout.splitlines()
    at = lines.index("  docs/lost.js  (7 places)")
    assert lines[at + 2 : at + 8] == [*(f"      docs/{n}.md:3:5" for n in range(5)), "      and 2 more"]
    with Store(manual / "linkcheck.db") as store:
        set_note(store, 1, "cut", "Cut at <b>/a/*/*</b>")
    cli("report", "-o", "r.md", "-o", "r.html")
    markdown = (manual / "r.md").read_text()
    [row] = [line for line in markdown.splitlines() if "lost.js`" in line]
    assert row.split(" | ")[1] == "<br>".join([*(f"`docs/{n}.md:3:5`" for n in range(5)), "and 2 more"])
    assert "> Cut at \\<b\\>/a/\\*/\\*\\</b\\>" in markdown
    assert "Cut at &lt;b&gt;/a/*/*" in (manual / "r.html").read_text()


def test_the_report_goes_by_target_or_page_by_page(manual, cli, chromium):
    cli("check", "docs", "-o", "r.html")

    def visit(page):
        page.goto((manual / "r.html").as_uri())
        page.select_option("#verdict", "broken")
        assert (page.inner_text("td.input"), page.inner_text("#count")) == ("docs/lost.js", "1–3 of 3 targets")
        page.click("td.place button")
        assert page.locator("td.place").all_inner_texts() == [f"docs/{n}.md:3:5" for n in range(7)]
        page.click("#clear")
        page.select_option("#arrange", "source")
        page.reload()
        assert (page.inner_text("tr.page").split("2 failing")[0], page.locator("tr.page").count()) == (
            "docs/a, b%.md",
            8,
        )

    in_browser(chromium, visit)


def test_sarif_and_annotations(manual, cli):
    environment = os.environ | {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": str(manual)}
    run = cli("check", ".", "-o", "r.sarif", cwd=manual / "docs", env=environment)
    commands = [line for line in run.stdout.splitlines() if line.lstrip().startswith("::")]
    assert (len(commands), "##[" in run.stdout, commands[-1].split()[0]) == (10, False, "::warning")
    [anchor] = [command for command in commands if "pert" in command]
    assert anchor.startswith(
        "::error file=docs/a%2C b%25.md,line=1,col=7,title=Broken link (missing anchor)::0.md#pert: "
    )
    [sarif] = json.loads((manual / "docs/r.sarif").read_text())["runs"]
    rules = [rule["id"] for rule in sarif["tool"]["driver"]["rules"]]
    assert rules == sorted({result["ruleId"] for result in sarif["results"]})
    assert rules == ["missing_anchor", "missing_file", "undefined_reference"]
    [result] = [result for result in sarif["results"] if "pert" in result["message"]["text"]]
    place = {"artifactLocation": {"uri": "docs/a%2C%20b%25.md"}, "region": {"startLine": 1, "startColumn": 7}}
    assert (result["level"], result["locations"]) == ("error", [{"physicalLocation": place}])


@pytest.mark.parametrize(
    ("given", "exit_code", "output"),
    [
        ({}, 1, 1),
        ({"fail": "false"}, 0, 1),
        ({"args": "'docs/0.md'\n--exclude 'lost|$(touch run)'"}, 0, 0),
        ({"args": "--nonsense", "fail": "false"}, 2, 2),
    ],
)
def test_the_actions_script(manual, tmp_path_factory, given, exit_code, output):
    action, temp = yaml.safe_load((ROOT / "action.yml").read_text()), tmp_path_factory.mktemp("runner")
    step, inputs = action["runs"]["steps"][-1], {name: it["default"] for name, it in action["inputs"].items()} | given
    known = {f"${{{{ inputs.{name} }}}}": value for name, value in inputs.items()}
    known["${{ steps.install.outputs.python }}"] = sys.executable
    environment = {name: known[value] for name, value in step["env"].items()} | {"RUNNER_TEMP": str(temp)}
    environment |= {"GITHUB_OUTPUT": str(temp / "output"), "GITHUB_STEP_SUMMARY": str(temp / "summary")}
    (manual / "linkcheck.py").write_text("open('run', 'w')")
    run = subprocess.run(["bash", "-eo", "pipefail", "-c", step["run"]], cwd=manual, env=os.environ | environment)
    outputs = dict(line.split("=", 1) for line in (temp / "output").read_text().splitlines())
    assert (run.returncode, outputs["exit-code"], (manual / "run").exists()) == (exit_code, str(output), False)
    if output != 2:
        assert (temp / "summary").read_text() == Path(outputs["report"]).read_text()
        assert ("links fail" in (temp / "summary").read_text()) == bool(output)


def test_the_hook_under_pre_commit(tmp_path, tmp_path_factory, program):
    """In this environment, since pre-commit would otherwise download one."""
    git, pre_commit = system_program("git"), program("pre-commit")
    environment = os.environ | {"PRE_COMMIT_HOME": str(tmp_path_factory.mktemp("home"))}
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    assert pre_commit("validate-manifest", ROOT / ".pre-commit-hooks.yaml", env=environment).returncode == 0
    hooks = [hook | {"language": "system"} for hook in yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())]
    (tmp_path / ".pre-commit-config.yaml").write_text(json.dumps({"repos": [{"repo": "local", "hooks": hooks}]}))
    (tmp_path / "README.md").write_text("[a](a.md) <https://a.invalid/>\n")
    (tmp_path / "a.md").write_text("# A\n")
    subprocess.run(f"{git} init -q && {git} add .", shell=True, cwd=tmp_path, check=True)
    assert pre_commit("run", env=environment).returncode == 0
    subprocess.run([git, "mv", "a.md", "b.md"], cwd=tmp_path, check=True)
    run = pre_commit("run", env=environment)
    assert (run.returncode, "README.md:1:5" in run.stdout, (tmp_path / "linkcheck.db").exists()) == (1, True, False)
