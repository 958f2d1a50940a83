"""The process that makes the workbook. A few bytes of a file can ask a library for all the memory there is."""

import io
import zipfile
import zlib
from pathlib import Path

from linkcheck.items import ListRead
from linkcheck.processes.child import serve_in_turn
from linkcheck.processes.spawn import collect_garbage_rarely, limit_memory
from linkcheck.reports.sheets.answers import Answers

MEMORY = 2_000_000_000
FORMATTED_CELLS = 1_000_000  # The workbook's own and those of the full results.


class _Served:
    """Each method reads the file `results` in a folder, writes `answers.xlsx` there, and returns the notes."""

    def formatted(self, folder: Path, lists: list[ListRead], headings: list[str], notes: list[str]) -> list[str] | str:
        """Or else returns why the formatting cannot be kept."""
        from linkcheck.reports.sheets.formatted import write_formatted

        if len(lists) > 1:
            return "the run read several lists"
        content = zlib.decompress(lists[0].content or b"")
        if (
            not zipfile.is_zipfile(io.BytesIO(content))
            or not zipfile.Path(io.BytesIO(content), "xl/workbook.xml").exists()
        ):
            return "the list is not an xlsx file"
        answers = Answers(folder / "results", headings)
        if _count_cells(content) + answers.count * len(headings) > FORMATTED_CELLS:
            return f"with its results the workbook has more than {FORMATTED_CELLS:,} cells"
        write_formatted(folder / "answers.xlsx", content, lists[0], answers, notes)
        return notes

    def values(self, folder: Path, lists: list[ListRead], headings: list[str], notes: list[str]) -> list[str]:
        from linkcheck.reports.sheets.values import write_values

        write_values(folder / "answers.xlsx", lists, Answers(folder / "results", headings), notes)
        return notes


def _count_cells(content: bytes) -> int:
    cells = 0
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
            with archive.open(name) as part:
                while block := part.read(1 << 20):
                    cells += block.count(b"<c ")
    return cells


if __name__ == "__main__":
    limit_memory(MEMORY)
    collect_garbage_rarely()
    serve_in_turn(_Served())
