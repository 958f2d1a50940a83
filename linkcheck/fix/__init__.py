"""Writing a run's safe repairs into the files that its links came from."""

import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from linkcheck.errors import OptionError, OutputError
from linkcheck.fix.repairs import Kind, Repair, is_gone, repair_of, written_link
from linkcheck.fix.text import NotReplaced, TextFile
from linkcheck.fix.wayback import Wayback, citation_date, record_around
from linkcheck.items import FOUND_COLUMN, Result
from linkcheck.options import Options
from linkcheck.reports.files import replacing
from linkcheck.runs import existing_store, find_run
from linkcheck.store.places import repairable_by_source, run_began
from linkcheck.store.provenance import HOW_TO_TRUST
from linkcheck.store.runs import Run

MAX_FILE_BYTES = 500_000_000


@dataclass
class Fixes:
    run: int
    diff: list[str] = field(default_factory=list)  # Lines of a unified diff.
    repaired: Counter[str] = field(default_factory=Counter)  # Links, by file.
    held_back: Counter[str] = field(default_factory=Counter)  # Links that need a flag: other_site, wayback.
    left: list[str] = field(default_factory=list)  # Why single links, or files that are not text, were left alone.
    problems: list[str] = field(default_factory=list)  # Files that were refused or could not be written.


def fix_links(
    run: int | str = "last",
    *,
    db: str | os.PathLike[str] = Options.db,
    write: bool = False,
    other_sites: bool = False,
    wayback: bool = False,
) -> Fixes:
    """The repairs for a stored run. Only with `write` does a file change."""
    with existing_store(os.fspath(db)) as store:
        found = find_run(store, str(run))
        if not store.is_trusted:
            raise OptionError(f"a store that was made elsewhere may not name the files to repair; {HOW_TO_TRUST}")
        if found.options.site or found.app:
            raise OptionError(f"run {found.id} did not read files on this machine, so there is nothing to write to")
        fixer = _Fixer(found, run_began(store, found.id), other_sites, Wayback(found.options) if wayback else None)
        for source, results in _each_file_once(repairable_by_source(store, found.id, all_broken=wayback)):
            try:
                fixer.fix(source, results, write)
            except NotReplaced as why:
                fixer.fixes.left.append(f"{source} was left alone: {why}")
            except OutputError as problem:
                fixer.fixes.problems.append(str(problem))
            except OSError as error:
                fixer.fixes.problems.append(f"cannot repair {source}: {error.strerror}")
    if fixer.wayback and fixer.wayback.failure:
        fixer.fixes.problems.append(f"the Wayback Machine could not be asked about every link. {fixer.wayback.failure}")
    return fixer.fixes


def _each_file_once(sources: Iterable[tuple[str, list[Result]]]) -> Iterator[tuple[str, list[Result]]]:
    """A file that was also read through a symbolic link is repaired under its own name."""
    seen, linked = set(), []
    for source, results in sources:
        if os.path.islink(source):
            linked.append((source, results))
        else:
            seen.add(os.path.realpath(source))
            yield source, results
    for source, results in linked:
        if (real := os.path.realpath(source)) not in seen:
            seen.add(real)
            yield source, results


class _Fixer:
    def __init__(self, run: Run, began: float, other_sites: bool, wayback: Wayback | None) -> None:
        self.fixes, self.wayback = Fixes(run.id), wayback
        self._run, self._began = run, began
        self._kinds = {Kind.MOVE, Kind.SPELLING, *[Kind.OTHER_SITE] * other_sites, *[Kind.WAYBACK] * bool(wayback)}

    def fix(self, source: str, results: list[Result], write: bool) -> None:
        if not (wanted := self._wanted(results)):
            return
        if source in ("urls", "python", "stdin") or "://" in source:
            raise NotReplaced("it is not a file on this machine")
        path = os.path.expanduser(source if os.path.exists(source) else source.rpartition("#")[0] or source)
        self._refuse_if_changed(path)
        if not os.path.isfile(path) or os.path.getsize(path) > MAX_FILE_BYTES:
            raise NotReplaced(f"it is not a plain file of at most {MAX_FILE_BYTES:,} bytes")
        file = TextFile(source, Path(path).read_bytes())
        rows = Counter((result.input, file.has_lines and result.line) for result, _ in wanted)
        for result, repair in wanted:
            try:
                self._repair(file, result, repair, rows[result.input, file.has_lines and result.line])
            except NotReplaced as why:
                self.fixes.left.append(f"{source}:{result.line}: {result.input} was left alone: {why}")
        if file.edits:
            if write:
                self._write(path, file)
            self.fixes.diff += file.diff()
            self.fixes.repaired[source] = len(file.edits)

    def _wanted(self, results: list[Result]) -> list[tuple[Result, Repair]]:
        wanted = []
        for result in results:
            repair = repair_of(result)
            if not repair and self.wayback and is_gone(result):
                repair = Repair(Kind.WAYBACK, "")
            if repair and repair.kind in self._kinds:
                wanted.append((result, repair))
            elif repair:
                self.fixes.held_back[repair.kind.value] += 1
        return wanted

    def _repair(self, file: TextFile, result: Result, repair: Repair, rows: int) -> None:
        column = result.extra.get(FOUND_COLUMN) if self._run.options.finds_links else None
        at, escape = file.find(result.input, result.line, column if type(column) is int else None, rows)
        new = repair.link
        if repair.kind is Kind.WAYBACK and self.wayback and (link := written_link(result)):
            is_bibliography = file.name.lower().endswith((".bib", ".ris"))
            cells = "\n".join(f"{name} = {cell}" for name, cell in result.extra.items())
            date = citation_date(
                record_around(file.text, at) if is_bibliography else f"{cells}\n{file.line_around(at)}"
            )
            if (date or not new) and not link.userinfo:
                new = self.wayback.copy_of(link, date) or new
        if new:
            file.replace(result.input, new, at, escape)

    def _write(self, path: str, file: TextFile) -> None:
        if not os.access(path, os.W_OK) or not os.access(Path(path).resolve().parent, os.W_OK):
            raise OutputError(f"cannot write {path}: it or its folder is read-only")
        with replacing(path) as draft:
            draft.write(file.edited())
            draft.flush()
            os.fsync(draft.fileno())
            self._refuse_if_changed(path)

    def _refuse_if_changed(self, path: str) -> None:
        facts = os.stat(path)
        # Programs can set the time of modification, but not that of the last change, which Windows does not keep.
        changed = facts.st_mtime if sys.platform == "win32" else facts.st_ctime
        if changed > self._began + 0.001:  # The store's clock counts whole milliseconds.
            raise OutputError(f"{path} has changed since run {self._run.id}; check it again first")
