import sqlite3
from contextlib import closing

import pytest

from linkcheck.items import COLUMNS


def sql(path, statement):
    with closing(sqlite3.connect(path)) as db, db:
        db.row_factory = sqlite3.Row
        return list(map(dict, db.execute(statement)))


def test_the_results_view_has_a_row_for_each_input_of_each_run(web, check, tmp_path):
    db, link = tmp_path / "a.db", web.site().url()
    check(link, link, db=db)
    check("nonsense", db=db)
    rows = sql(db, "SELECT * FROM results")
    assert list(rows[0])[: len(COLUMNS) + 1] == ["run", *COLUMNS]
    assert [(row["run"], row["line"], row["verdict"]) for row in rows] == [
        (1, 1, "ok"),
        (1, 2, "ok"),
        (2, 1, "invalid"),
    ]
    assert (sql(db, "PRAGMA journal_mode"), db.stat().st_mode & 0o777) == ([{"journal_mode": "wal"}], 0o600)


@pytest.mark.parametrize(
    ("ours", "statement", "words"),
    [
        (True, "INSERT INTO _sqlite_migrations (migration_set, name) VALUES ('linkcheck', '9999_later.sql')", "newer"),
        (False, "CREATE TABLE recipes (name)", "another program's"),
    ],
)
def test_a_file_that_is_not_ours_to_change_is_left_untouched(check, cli, tmp_path, ours, statement, words):
    db = tmp_path / "linkcheck.db"
    if ours:
        check("nonsense", db=db)
    sql(db, statement)
    before = db.read_bytes()
    run = cli("check", "mailto:a@b.invalid")
    assert (run.returncode, run.stderr.count("\n"), words in run.stderr, db.read_bytes()) == (2, 1, True, before)


def test_commands_can_make_and_share_one_store_at_once(web, cli, tmp_path):
    runs = [cli.start("check", web.site().url()) for _ in range(4)]
    assert [(run.communicate(timeout=120)[1], run.returncode) for run in runs] == [("", 0)] * 4
    assert sql(tmp_path / "linkcheck.db", "SELECT count(DISTINCT run) AS runs FROM results") == [{"runs": 4}]
