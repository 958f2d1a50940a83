"""Checking the inner links of a generated manual, in HTML and in Markdown, beside lychee. Nothing is fetched."""

import json
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import peers
from benchmarks.measure import LINKCHECK, print_table, timed

LINKS_PER_PAGE = 100
SECTIONS = 20
PAGES_PER_FOLDER = 100
BROKEN_SHARE = 0.002
SENTENCE = "Each option has one name, and the reference says what it does and when to use it. " * 2
FORMS = {
    "html": ('<h2 id="part-{0}">Part {0}</h2>\n', '<p>{0}<a class="reference" href="{1}">See there</a>.</p>\n'),
    "md": ("\n## Part {0}\n\n", "{0}[See there]({1}).\n"),
}


def run(scale: float) -> None:
    peers.install()
    sizes = (50, 1000, max(2000, int(10_000 * scale)))
    headings = ("Format", "Pages", "Links", "Broken", "Checker", "Reported", "Seconds", "CPU seconds", "Peak MB")
    print_table(headings, (row for ending in FORMS for size in sizes for row in _measure(ending, size)))


def _measure(ending: str, pages: int) -> Iterator[tuple[object, ...]]:
    lychee = f"{peers.ENVIRONMENT}/bin/lychee --offline --include-fragments --no-progress --format json --output out"
    commands = {"linkcheck": [LINKCHECK, "check", "--internal", "-o", "out:jsonl"], "lychee": lychee.split()}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        broken = write_manual(folder / "manual", ending, pages)
        for checker, command in commands.items():
            measured = timed([*command, "manual"], folder, allowed_exits=(0, 1, 2))
            reported = _reported(checker, (folder / "out").read_text())
            figures = (reported, measured.seconds, measured.cpu_seconds, measured.peak_mb)
            yield ending, pages, pages * LINKS_PER_PAGE, broken, checker, *figures


def _reported(checker: str, output: str) -> int:
    if checker == "lychee":
        return sum(map(len, json.loads(output)["error_map"].values()))
    return sum(json.loads(line)["verdict"] == "broken" for line in output.splitlines())


def write_manual(folder: Path, ending: str, pages: int) -> int:
    """Returns how many of its links are broken. Most links lead to a nearby page, as a manual's do."""
    chance, broken = random.Random(pages), 0
    heading, paragraph = FORMS[ending]

    def path_of(page: int) -> str:
        return f"chapter-{page // PAGES_PER_FOLDER}/page-{page}.{ending}"

    for page in range(pages):
        parts = []
        for number in range(LINKS_PER_PAGE):
            if not number % (LINKS_PER_PAGE // SECTIONS):
                parts.append(heading.format(number * SECTIONS // LINKS_PER_PAGE))
            other = (page + chance.randint(-20, 20)) % pages if number % 10 else chance.randrange(pages)
            link = f"../{path_of(other)}" + chance.choice(["", f"#part-{chance.randrange(SECTIONS)}"])
            if chance.random() < BROKEN_SHARE:
                link, broken = f"{link}-gone{number}", broken + 1
            parts.append(paragraph.format(SENTENCE, link))
        (path := folder / path_of(page)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(parts))
    return broken
