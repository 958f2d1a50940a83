"""An Excel workbook: the run's own tables with the answers beside their links, and the full results."""

import logging
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

from linkcheck.items import ListRead, Result
from linkcheck.reports.exporters import RowExporter
from linkcheck.reports.sheets.answers import Answers, spool
from linkcheck.reports.sheets.results import Book, ResultsSheet
from linkcheck.reports.terminal import printable

logger = logging.getLogger(__name__)


class XlsxExporter(RowExporter):
    """Without `lists`, there is only the sheet of full results."""

    def __init__(self, file: IO[bytes], *, lists: Sequence[ListRead] = (), **kwargs: Any) -> None:
        super().__init__(dont_fail=True, **kwargs)
        self.file = file
        self._lists = [read for read in lists if read.content]
        self._notes = [f"{read.source} is too large to be given back." for read in lists if not read.content]
        self._results: ResultsSheet | None = None

    def start_exporting(self) -> None:
        # Not straight into the file: a zip's writer goes back to fix headers, which a file opened to append ignores.
        self._temporary = tempfile.TemporaryDirectory(prefix="linkcheck-")
        self._folder = Path(self._temporary.name)
        self._spool = open(self._folder / "results", "wb") if self._lists else None  # noqa: SIM115

    def export_item(self, item: Any) -> None:
        fields = list(self.get_serialized_fields(item, include_empty=True))
        if not self.fields_to_export:
            self.fields_to_export = [name for name, _ in fields]
        cells = [value for _, value in fields]
        if not self._spool:
            self._results_sheet().add(cells)
        elif isinstance(item, Result):
            spool(self._spool, item, cells)

    def finish_exporting(self) -> None:
        with self._temporary:
            if self._spool:
                self._spool.close()
            if not (self._spool and self._give_back()):
                for cells in Answers(self._folder / "results", []).full_rows() if self._spool else ():
                    self._results_sheet().add(cells)
                self._results_sheet().finish()
                self._book.close(self._notes)
            for note in self._notes:
                logger.warning("%s", printable(note))
            with open(self._folder / "answers.xlsx", "rb") as draft:
                shutil.copyfileobj(draft, self.file)

    def _results_sheet(self) -> ResultsSheet:
        if self._results is None:
            self._book = Book(self._folder / "answers.xlsx")
            self._results = ResultsSheet(self._book, self.headings())
        return self._results

    def _give_back(self) -> bool:
        """With as much as can be kept. The results must not be lost to a workbook that a library cannot copy."""
        notes = self._notes
        if any(read.encoding is None for read in self._lists):
            outcome = self._make("formatted", notes)
            if isinstance(outcome, list):
                self._notes = outcome
                return True
            why = outcome or "the workbook could not be copied whole"
            notes = [*notes, f"Formatting is not kept, and formulas are given as their values, since {why}."]
        outcome = self._make("values", notes)
        self._notes = [*self._notes, "Your own sheets could not be copied."] if outcome is None else notes
        return outcome is not None

    def _make(self, method: str, notes: list[str]) -> list[str] | str | None:
        from linkcheck.processes.parent import BlockingChild
        from linkcheck.processes.spawn import spawn

        child = BlockingChild(spawn("linkcheck.reports.sheets.maker", quiet=True))
        try:
            return child.call(method, self._folder, self._lists, self.headings(), notes)  # type: ignore[no-any-return]
        except Exception:
            logger.debug("the workbook could not be made", exc_info=True)
            return None
        finally:
            child.stop()
