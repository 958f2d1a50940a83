import re
import shlex

from tests.support.doors import ROOT
from tests.support.warcs import read_warc


def test_the_commands_in_the_docs(web, cli, tmp_path):
    site = web.site()
    (tmp_path / "urls.txt").write_text(site.url())
    (tmp_path / "inbox/a/b").mkdir(parents=True)
    (tmp_path / "inbox/a/b/list.txt").write_text("http://gone.invalid/")
    for block in re.findall(r"```sh\n(.*?)```", (ROOT / "docs/archives.md").read_text(), re.DOTALL):
        for line in block.splitlines():
            done = cli(*shlex.split(line)[1:])
            assert done.returncode == 0, done.stderr
    found = {str(path.parent.relative_to(tmp_path)): len(read_warc(path)) for path in tmp_path.rglob("*.warc.gz")}
    assert found == {".": 3, "pages": 1, "pages/a/b": 1}
