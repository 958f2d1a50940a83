"""Generated manuals in HTML and Markdown beside lychee, each kind of document, and `fix`. Nothing is fetched."""

import json
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import peers
from benchmarks.documents import KINDS, SENTENCE
from benchmarks.measure import LINKCHECK, Measured, print_table, timed
from tests.support.documents import write

LINKS_PER_SECTION = 5
REPAIRS_PER_PAGE = 20
PAGES_PER_FOLDER = 100
BROKEN_SHARE = 0.002
FORMS = {
    "html": ('<h2 id="part-{0}">Part {0}</h2>\n', '<p>{0}<a class="reference" href="{1}">See there</a>.</p>\n'),
    "md": ("\n## Part {0}\n\n", "{0}[See there]({1}).\n"),
}


def run(scale: float) -> None:
    peers.install()
    manuals = [("html", 50, 100), ("html", 1000, 100), ("md", 50, 100), ("md", 1000, 20), ("md", 1000, 100)]
    manuals += [(ending, max(2000, int(5000 * scale)), 100) for ending in FORMS]
    headings = ["Format", "Pages", "Links", "Broken", "Checker", "Reported", "Seconds", "CPU seconds", "Peak MB"]
    print_table([*headings, "Times lychee's time"], (row for manual in manuals for row in _race(*manual)))
    links = max(100, int(20_000 * scale))
    print("\nOne document of each kind. Its web links are excluded, so each gives a row and none is fetched.")
    headings = ["Kind", "10 links, s", f"{links:,} links, s", "Peak MB"]
    print_table(headings, (_kind(name, links) for name in KINDS))
    print(f"\nMarkdown pages, each with {REPAIRS_PER_PAGE} links in the wrong letter case")
    headings = ["Pages", "Repairs", "`check`, s", "`fix`, s", "`fix --write`, s"]
    print_table(headings, map(_fix, (1, max(10, int(1000 * scale)))))


def _race(ending: str, pages: int, links_per_page: int) -> Iterator[tuple[object, ...]]:
    lychee = f"{peers.ENVIRONMENT}/bin/lychee --offline --include-fragments --no-progress --format json --output out"
    commands = {"lychee": lychee.split(), "linkcheck": [LINKCHECK, "check", "--internal", "-o", "out:jsonl"]}
    with tempfile.TemporaryDirectory() as name:
        folder, lychees = Path(name), 0.0
        broken = write_manual(folder / "manual", ending, pages, links_per_page)
        for checker, command in commands.items():
            measured = timed([*command, "manual"], folder, allowed_exits=(0, 1, 2))
            reported, lychees = _reported(checker, (folder / "out").read_text()), lychees or measured.seconds
            figures = (reported, measured.seconds, measured.cpu_seconds, measured.peak_mb, measured.seconds / lychees)
            yield ending, pages, pages * links_per_page, broken, checker, *figures


def _kind(name: str, links: int) -> tuple[object, ...]:
    small, large = _read(name, 10), _read(name, links)
    return name.rpartition(".")[2], small.seconds, large.seconds, large.peak_mb


def _read(name: str, count: int) -> Measured:
    content = KINDS[name]([f"https://site{number % 100}.example/page/{number}" for number in range(count)])
    with tempfile.TemporaryDirectory() as scratch:
        folder = write(Path(scratch), {f"in/{name}": content})
        measured = timed([LINKCHECK, "check", "in", "--exclude", "example", "-o", "out:jsonl"], folder, [0])
        if (rows := len((folder / "out").read_bytes().splitlines())) != count:
            raise SystemExit(f"{name} gave {rows} rows for {count} links")
    return measured


def _fix(pages: int) -> tuple[object, ...]:
    def text(page: int, word: str) -> str:
        others = ((page + step) % pages for step in range(REPAIRS_PER_PAGE))
        return "".join(FORMS["md"][1].format(SENTENCE, f"{word}-{other}.md") for other in others)

    with tempfile.TemporaryDirectory() as scratch:
        folder = write(Path(scratch), {f"in/page-{page}.md": text(page, "Page") for page in range(pages)})
        steps = [timed([LINKCHECK, *job], folder) for job in (["check", "in"], ["fix"], ["fix", "--write"])]
        if any((folder / f"in/page-{page}.md").read_text() != text(page, "page") for page in range(pages)):
            raise SystemExit("fix left a link unrepaired")
    return pages, pages * REPAIRS_PER_PAGE, *(step.seconds for step in steps)


def _reported(checker: str, output: str) -> int:
    if checker == "lychee":
        return sum(map(len, json.loads(output)["error_map"].values()))
    return sum(json.loads(line)["verdict"] == "broken" for line in output.splitlines())


def write_manual(folder: Path, ending: str, pages: int, links_per_page: int) -> int:
    """Returns how many of its links are broken. Most links lead to a nearby page, as a manual's do."""
    chance, broken = random.Random(pages), 0
    heading, paragraph = FORMS[ending]

    def path_of(page: int) -> str:
        return f"chapter-{page // PAGES_PER_FOLDER}/page-{page}.{ending}"

    for page in range(pages):
        parts = []
        for number in range(links_per_page):
            if not number % LINKS_PER_SECTION:
                parts.append(heading.format(number // LINKS_PER_SECTION))
            other = (page + chance.randint(-20, 20)) % pages if number % 10 else chance.randrange(pages)
            link = f"../{path_of(other)}" + chance.choice(
                ["", f"#part-{chance.randrange(links_per_page // LINKS_PER_SECTION)}"]
            )
            if chance.random() < BROKEN_SHARE:
                link, broken = f"{link}-gone{number}", broken + 1
            parts.append(paragraph.format(SENTENCE, link))
        (path := folder / path_of(page)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(parts))
    return broken
