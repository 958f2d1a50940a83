from tests.support.doors import json_lines

FAULTY = """
class Faulty:
    def process_request(self, request):
        raise RuntimeError("no luck with\\nhttp://ann:hunter2@proxy/")
"""


def test_an_unforeseen_error_shows_its_cause_in_one_line_with_no_password(web, cli, tmp_path, monkeypatch):
    (tmp_path / "faulty.py").write_text(FAULTY)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    done = cli("check", web.site().url(), "-s", 'DOWNLOADER_MIDDLEWARES={"faulty.Faulty": 50}', "-o", "-")
    [row] = json_lines(done.stdout)
    assert row["message"] == "The check itself failed (RuntimeError: no luck with http://ann:***@proxy/)."
