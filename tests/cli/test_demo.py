import csv
import re


def test_it_checks_a_list_a_folder_and_a_site_and_writes_only_what_was_asked_for(cli, tmp_path):
    run = cli("demo", "-o", "results.csv")
    commands = re.findall(r"^\$ linkcheck (\w+ \w+)", run.stderr, re.MULTILINE)
    assert (run.returncode, commands) == (0, ["check urls", "check docs", "site http"])
    assert re.findall(r"^Run .*", run.stdout, re.MULTILINE) == [
        "Run 1: 10 links, 3 ok, 4 broken, 1 unsure, 1 invalid, 1 skipped.",
        "Run 2: 3 links, 1 ok, 2 broken.",
        "Run 3: 4 links, 2 ok, 2 broken.",
    ]
    [written] = tmp_path.iterdir()
    assert [row["source"] for row in csv.DictReader(written.read_text().splitlines())] == ["urls.txt"] * 10


def test_it_stops_at_an_output_that_cannot_be_written(cli):
    run = cli("demo", "-o", "results.what")
    assert (run.returncode, run.stdout, "results.what" in run.stderr, "A site" in run.stderr) == (2, "", True, False)
