"""An Excel workbook: the run's own tables with the answers beside their links, and the full results."""

import logging
import shutil
import tempfile
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from linkcheck.items import ListRead, Result
from linkcheck.reports.exporters import TableExporter
from linkcheck.reports.sheets.answers import ROWS_PER_PAGE, spool, spooled
from linkcheck.reports.spelling import Columns
from linkcheck.reports.terminal import printable

if TYPE_CHECKING:
    from linkcheck.reports.sheets.results import ResultsSheet

logger = logging.getLogger(__name__)


class XlsxExporter(TableExporter):
    """Without `lists`, there is only the sheet of full results."""

    def __init__(self, file: IO[bytes], *, lists: Sequence[ListRead] = (), **kwargs: Any) -> None:
        super().__init__(file, **kwargs)
        self._lists = [read for read in lists if read.content]
        self._notes = [f"{read.source} is too large to be given back." for read in lists if not read.content]
        self._rows: list[list[Any]] = []

    def start_exporting(self) -> None:
        # Not straight into the file: a zip's writer goes back to fix headers, which a file opened to append ignores.
        self._temporary = tempfile.TemporaryDirectory(prefix="linkcheck-")
        self._folder = Path(self._temporary.name)
        self._spool = self._folder / "results"
        self._spool.touch()

    def export_item(self, item: Any) -> None:
        if self._lists and not isinstance(item, Result):
            return
        fields = list(self.get_serialized_fields(item, include_empty=True))
        if not self.fields_to_export:
            self.fields_to_export = [name for name, _ in fields]
        self._rows.append([value for _, value in fields])
        if len(self._rows) == ROWS_PER_PAGE:
            self._export_rows()

    def export_columns(self, columns: Columns) -> None:
        if self._lists:
            spool(self._spool, columns)
        else:
            self._results_sheet.add(columns)

    def finish_exporting(self) -> None:
        with self._temporary:
            self._export_rows()
            if not (self._lists and self._give_back()):
                for columns in spooled(self._spool):
                    self._results_sheet.add(columns)
                self._results_sheet.book.close(self._notes)
            for note in self._notes:
                logger.warning("%s", printable(note))
            with open(self._folder / "answers.xlsx", "rb") as draft:
                shutil.copyfileobj(draft, self.file)

    def _export_rows(self) -> None:
        rows, self._rows = self._rows, []
        if columns := list(zip(*rows, strict=True)):
            self.export_columns(columns)

    @cached_property
    def _results_sheet(self) -> "ResultsSheet":
        # Scrapy imports every exporter at the start of every crawl.
        from linkcheck.reports.sheets.book import Book
        from linkcheck.reports.sheets.results import ResultsSheet

        return ResultsSheet(Book(self._folder / "answers.xlsx"), self.headings())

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
