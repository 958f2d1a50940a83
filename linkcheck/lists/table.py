"""From a table's rows to links, each with the rest of its row."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from linkcheck.errors import InputError
from linkcheck.items import LINK_COLUMN, Link, Terms
from linkcheck.lists import choice
from linkcheck.lists.cells import NO_LINK, Labelled, NoLinks, is_meant_as_link, is_path, new_link, tidy
from linkcheck.lists.columns import distinct_names, final_url_column, listed, place_of, words_of
from linkcheck.lists.limits import MAX_COLUMNS, MAX_MISSING_CELLS
from linkcheck.lists.macros import Ad, resolve_macros
from linkcheck.lists.paths import expected_target, with_base
from linkcheck.lists.reading import Reading, Sheet, compared, condition_of
from linkcheck.lists.typed import is_bare, links_in
from linkcheck.urls import mask_password

Row = tuple[int, list[Any]]  # Its line, and its cells.

_MOBILE = re.compile(r"\b(?:mobile?s?|mobilen?|m[oó]vil(?:es)?|smartphone)\b")
_LANDING = re.compile(r"^(?:mobile )?(?:urls?|links?)$|\b(?:final\w*|landing|destination)\b")
_SUFFIX = re.compile(r"^(?=.*\burl\b).*\bsuf+i(?:xe?|jo|sso|xo)\b")
_PARAMETERS = re.compile(r"(?:custom|benutzerdefinierte\w*) (?:url )?param|\bpar[aá]m\w* pers[oó]n+ali")


class Table:
    """Its columns are chosen from the first rows. One that is empty or missing there is decided when it is filled."""

    def __init__(self, names: list[str], sample: Iterable[list[Any]], sheet: Sheet, reading: Reading) -> None:
        self.names = names
        self._sheet, self._reading, self._options = sheet, reading, reading.options
        self._missing_cells = 0
        self._check_width(len(names))
        sheet.others = list(names)
        if reading.has_answers and choice.is_our_results(names) and not self._options.sheet:
            raise NoLinks(f"{sheet.source} holds results", "it holds linkcheck's results for the other sheets")
        self._answers = choice.answer_columns(names)
        reading.has_answers |= bool(self._answers)
        self._expected = self._named(self._options.expect_column, "so no target is expected")
        self._conditions = self._read_conditions()
        self._final, self._suffix, self._parameters = final_url_column(names), *map(self._find, (_SUFFIX, _PARAMETERS))
        self._choose(sample)
        self._name_columns()

    def add_columns(self, names: list[str]) -> None:
        self._check_width(len(self.names) + len(names))
        if not self._options.column:
            self._undecided += range(len(self.names), len(self.names) + len(names))
        self.names += names
        self._name_columns()

    def note_missing(self, cells: int) -> None:
        self._missing_cells += cells
        if self._missing_cells > MAX_MISSING_CELLS:
            raise InputError(
                f"the rows of {self._sheet.source} leave out more than {MAX_MISSING_CELLS:,} cells of its columns"
            )

    def links(self, rows: Iterable[Row]) -> Iterator[Link]:
        """Each row has a cell for each column."""
        any_link = any_path = False
        source = self._sheet.source
        for line, cells in rows:
            if self._conditions and not self._is_wanted(cells):
                self._sheet.rows_left_out += 1
                continue
            if self._undecided and any(map(cells.__getitem__, self._undecided)):
                self._decide(cells)
            extra = {name: cells[at] for at, name in self._others}
            if self._lone is not None and is_bare(text := cells[self._lone]):
                any_link = any_link or is_meant_as_link(text)
                yield new_link((source, line, text, extra or None, None, None, None, None))
                continue
            found = [(at, link) for at in self.chosen for link in links_in(cells[at], among_words=True)]
            if len(self.chosen) > 1:
                found = [each for each in found if not choice.is_blank(each[1])] or found[:1]
            for at, text in found:
                link = self._link(line, cells, at, text, extra)
                if not any_link:
                    any_link = is_meant_as_link(text) or bool(link.targets)
                    any_path = any_path or is_path(text)
                yield link
        if not any_link and not self._sheet.rows_left_out:
            named = " or ".join(repr(self.names[at][:40]) for at in self.chosen)
            hint = "; complete its bare paths with --base-url" * any_path
            raise NoLinks(f"there are no links in {self._sheet.source}, under {named}{hint}")

    def _link(self, line: int, cells: list[Any], at: int, text: str, extra: dict[str, Any]) -> Link:
        own = {LINK_COLUMN: self._keys[at], **extra} if len(self.chosen) > 1 else extra
        if type(cell := cells[at]) is Labelled:
            own = {**own, self._distinct[at]: cell.label}
        if text in NO_LINK:
            return Link(self._sheet.source, line, text, own or None, ())
        targets, terms, base = None, None, self._options.base_url
        suffix = "" if self._suffix is None else self._text(cells, self._suffix)
        if "{" in text or at in self._on_phone or (suffix and at in self._landing):
            final_url = "" if self._final in (None, at) else links_in(self._text(cells, self._final))[0]
            parameters = "" if self._parameters is None else cells[self._parameters]
            on_phone = at in self._on_phone or self._options.mobile
            targets, terms = resolve_macros(text, Ad(final_url, parameters, suffix, at in self._landing, on_phone))
        if at in self._redirected and (expected := links_in(self._text(cells, self._expected))[0]):
            terms = (terms or Terms())._replace(expected=mask_password(expected_target(expected, base)))
        link = new_link((self._sheet.source, line, text, own or None, targets, None, terms, None))
        return with_base(link, base) if base else link

    def _choose(self, sample: Iterable[list[Any]]) -> None:
        wanted, source = self._options.column, self._sheet.source
        found = (self._named(name, "which --column names") for name in wanted)
        named = list(dict.fromkeys(at for at in found if at is not None))
        if wanted and not named:
            problem = f"{source} has no column {wanted[0]!r}; its columns are {listed(self.names)}"
            raise NoLinks(problem, f"it has no column {' or '.join(map(repr, wanted))}")
        never = {*self._answers, *(at for at in (self._expected, self._suffix, self._parameters) if at is not None)}
        self.chosen, self._passed_over, self._undecided = choice.choose_columns(self.names, sample, named, never)
        if not self.chosen:
            why = "; ".join(f"not {self.names[at]!r}, since {why}" for at, why in list(self._passed_over.items())[:3])
            if why:
                raise NoLinks(f"no column of {source} is checked: {why}", f"no column is checked: {why}")
            raise NoLinks(f"there are no links in {source}, whose columns are {listed(self.names)}")
        self._redirected = [] if self._expected is None else named or self.chosen[:1]
        if self._expected is not None:
            moved = listed(self.names[at] for at in self._redirected)
            self._sheet.remarks.append(f"{moved} must end at {self.names[self._expected]!r}")

    def _decide(self, cells: list[Any]) -> None:
        before = len(self.chosen)
        for at in [at for at in self._undecided if cells[at]]:
            if not choice.is_blank(link := links_in(cells[at])[0]):
                self._undecided.remove(at)
                if choice.is_late_column_of_links(self.names[at], link):
                    self.chosen.append(at)
        if len(self.chosen) > before:
            self._name_columns()

    def _name_columns(self) -> None:
        names, sheet = self.names, self._sheet
        self._distinct = distinct_names(names)
        rest, uses = sorted(set(range(len(names))) - {*self.chosen, *self._answers}), Counter(names)
        self._others = [(at, self._distinct[at]) for at in rest]
        self._keys = {at: names[at] if uses[names[at]] == 1 else self._distinct[at] for at in self.chosen}
        self._on_phone = [at for at in self.chosen if _MOBILE.search(words_of(names[at]))]
        self._landing = [at for at in self.chosen if _LANDING.search(words_of(names[at]))] or self.chosen[:1]
        # The one column of links, if nothing else in a row bears on them.
        has_terms = self._on_phone or self._redirected or self._suffix is not None or self._options.base_url
        self._lone = self.chosen[0] if len(self.chosen) == 1 and not has_terms else None
        sheet.checked = [names[at] for at in self.chosen]
        sheet.others = [names[at] for at in rest if at != self._expected]
        sheet.passed_over = {names[at]: why for at, why in self._passed_over.items()}
        sheet.places = {key: at for at, key in self._keys.items()}

    def _read_conditions(self) -> dict[tuple[int, bool], set[str]]:
        """Several values for one column are alternatives."""
        conditions = defaultdict(set)
        for column, must_equal, value in map(condition_of, self._options.where):
            if (at := self._named(column, "so --where leaves nothing out by it")) is not None:
                conditions[at, must_equal].add(value)
        return conditions

    def _is_wanted(self, cells: list[Any]) -> bool:
        return all(
            (compared("" if cells[at] is None else str(cells[at])[:1000]) in values) == must_equal
            for (at, must_equal), values in self._conditions.items()
        )

    def _named(self, name: str | None, if_missing: str) -> int | None:
        if name is None:
            return None
        if (at := place_of(self.names, name, self._sheet.source)) is not None:
            self._reading.columns_found.add(name)
        elif (remark := f"it has no column {name!r}, {if_missing}") not in self._sheet.remarks:
            self._sheet.remarks.append(remark)
        return at

    def _find(self, heading: re.Pattern[str]) -> int | None:
        return next((at for at, name in enumerate(self.names) if heading.search(words_of(name))), None)

    @staticmethod
    def _text(cells: list[Any], at: int | None) -> str:
        if at is None or not (cell := cells[at]):
            return ""
        text = tidy(str(cell[0] if isinstance(cell, list) else cell))
        return "" if choice.is_blank(text) else text

    def _check_width(self, width: int) -> None:
        if width > MAX_COLUMNS:
            raise InputError(f"{self._sheet.source} has more than {MAX_COLUMNS:,} columns")
