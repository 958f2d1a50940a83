"""Adding links to a run, before it starts or while it runs."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import orjson

from linkcheck.items import FOUND_COLUMN, Found, Link, Terms
from linkcheck.options import Options
from linkcheck.store.database import ROWS_PER_STATEMENT, Store
from linkcheck.store.frontier import ON_PHONE, forms_in
from linkcheck.store.growth import Added, Growth
from linkcheck.store.lists import lists_of
from linkcheck.urls import mask_password
from linkcheck.verdicts.inputs import hosts_if_as_sent, target_of

LINKS_PER_READ = 5000

Statement = tuple[str, list[Any]]  # SQL, and its parameters.


class Keyed(NamedTuple):
    """A link with the target that it names."""

    link: Link
    host: str
    address: str
    spelling: str


def add_links(store: Store, run_id: int, options: Options, links: Iterable[Link], *, trusted: bool) -> Added:
    """For a run that finds links. Call it in a transaction; `trusted` is for those that were listed.

    A listed link always gets a row. A found one does if it is the first to name its target; the others are packed away
    until the run's end shows which are worth a row.
    """
    added = Added()
    keyed = _merge_with_targets(store, run_id, list(map(Keyed._make, _keyed(links, options))), trusted, added)
    insert_rows(store, run_id, keyed, added)
    return added


def insert_rows(store: Store, run_id: int, keyed: list[Keyed], added: Added) -> None:
    for statement in _insertions(run_id, *zip(*keyed, strict=True)) if keyed else ():
        store.execute(*statement)
    added.rows_by_host.update(each.host for each in keyed)


def insertions_of(run_id: int, options: Options, links: Sequence[Link]) -> Iterator[Statement]:
    """For a run that finds no links, where each gets a row."""
    _, _, inputs, _, targets, _, terms, _ = zip(*links, strict=True)
    if targets.count(None) == len(links) and not any(terms) and (hosts := hosts_if_as_sent(inputs)):
        return _insertions(run_id, links, hosts, inputs, [""] * len(links))
    return _insertions(run_id, *zip(*_keyed(links, options), strict=True))


def stored_link(source: str, line: int, given: str, extra: str | None, written: str, terms: str | None) -> Link:
    """From a row's columns, to be added to another run."""
    targets = tuple(form.address for form in forms_in(written))
    return Link(source, line, given, orjson.loads(extra) if extra else None, targets, terms=terms_from(terms))


def stored_links(store: Store, run_id: int) -> Iterator[Link]:
    """A run's inputs as they were given, with the tables that they came from."""
    after, lists = 0, lists_of(store, run_id)
    while page := store.execute(
        "SELECT id, source, line, coalesce(submitted, input), extra, written, terms FROM links"
        " WHERE run = ? AND id > ? ORDER BY id LIMIT ?",
        (run_id, after, LINKS_PER_READ),
    ):
        for _, *columns in page:
            link = stored_link(*columns)
            yield link._replace(ends=lists.pop(0)) if lists else link
        after = page[-1][0]


def terms_from(stored: str | None = None) -> Terms | None:
    return Terms(*orjson.loads(stored)) if stored else None


def _stored_terms(terms: Terms) -> str:
    return orjson.dumps(tuple(terms)).decode()


def _keyed(links: Iterable[Link], options: Options) -> Iterator[tuple[Link, str, str, str]]:
    """The fields of a Keyed for each."""
    keeps_fragments = options.may_render  # A page's scripts may draw another view for each.
    has_phones = not options.to  # An archive has one object for an address.
    for link in links:
        # Browsers drop line breaks from a link.
        if link.targets is None:
            written = link.input.replace("\n", "").strip()
        else:
            written = "\n".join(target.replace("\n", "").strip() for target in link.targets)
        host, address = target_of(written, keeps_fragments)
        if link.terms and (first := link.terms.first_on_phone) is not None and has_phones and written:
            written, address = _on_phone(written, first), _on_phone(address, first)
        yield link, host, address, "" if address == written else written


def _on_phone(forms: str, first: int) -> str:
    return "\n".join(ON_PHONE * (at >= first) + form for at, form in enumerate(forms.split("\n")))


def _merge_with_targets(store: Store, run_id: int, keyed: list[Keyed], trusted: bool, added: Added) -> list[Keyed]:
    """Returns the links that get a row now."""
    growth, with_rows = Growth(store, run_id, (each.address for each in keyed), added), []
    for each in keyed:
        link, host, address, spelling = each
        if link.found and address in growth.ids:
            place = (growth.ids[address], link.line, link.found.column, link.input, spelling)
            growth.repeats[link.source].append((*place, _stored_terms(link.terms)) if link.terms else place)
            continue
        with_rows.append(each)
        if address not in growth.ids:
            is_trusted, depth = (link.found.trusted, link.found.depth) if link.found else (trusted, 0)
            growth.add_target(host, address, trusted=is_trusted, depth=depth)
    growth.save()
    return with_rows


def _insertions(
    run_id: int, links: Sequence[Link], hosts: Sequence[str], addresses: Sequence[str], spellings: Sequence[str]
) -> Iterator[Statement]:
    """Column by column: most columns of most lists need nothing done to them."""
    sources, lines, inputs, extras, _, found, terms, _ = zip(*links, strict=True)
    shown, nothing = _masked(inputs), [0] * len(links)
    columns = {"run": [run_id] * len(links), "host": hosts, "target": addresses, "spelling": spellings}
    columns |= {"source": _masked(sources), "line": lines, "input": shown}
    optional = {
        "submitted": nothing if shown is inputs else [0 if a == b else a for a, b in zip(inputs, shown, strict=True)],
        "extra": list(map(_stored_extra, extras, found)) if any(extras) or any(found) else nothing,
        "terms": [_stored_terms(each) if each else 0 for each in terms] if any(terms) else nothing,
    }
    yield from _statements(columns | {name: column for name, column in optional.items() if any(column)}, optional)
    yield "UPDATE runs SET total = total + ? WHERE id = ?", [len(links), run_id]


def _statements(columns: Mapping[str, Sequence[Any]], optional: Container[str]) -> Iterator[Statement]:
    """What all rows share is bound once, and so are equal columns. In an `optional` one 0 stands for NULL, since
    Python binds None many times more slowly.
    """
    shared, varying, selected = [], [columns["line"]], []
    for name, column in columns.items():
        if column[0] == column[-1] and column.count(column[0]) == len(column):
            shared.append(column[0])
            selected.append("?")
            continue
        if column not in varying:
            varying.append(column)
        value = f"column{varying.index(column) + 1}"
        selected.append(f"CASE WHEN {value} IS NOT 0 THEN {value} END" if name in optional else value)
    # With OR FAIL and no function, SQLite keeps no journal to undo one statement. The transaction is undone instead.
    sql = f"INSERT OR FAIL INTO links ({', '.join(columns)}) SELECT {', '.join(selected)} FROM (VALUES %s)"
    row, width = f"({','.join('?' * len(varying))})", len(varying)
    values: list[Any] = [None] * (width * len(varying[0]))
    for place, column in enumerate(varying):
        values[place::width] = column
    for start in range(0, len(values), width * ROWS_PER_STATEMENT):
        part = values[start : start + width * ROWS_PER_STATEMENT]
        yield _with_rows(sql, row, len(part) // width), shared + part


@lru_cache(maxsize=16)
def _with_rows(sql: str, row: str, rows: int) -> str:
    return sql % ",".join([row] * rows)


def _masked(texts: Sequence[str]) -> Sequence[str]:
    return tuple(map(mask_password, texts)) if "@" in "".join(texts) else texts


def _stored_extra(extra: dict[str, Any] | None, found: Found | None) -> str | int:
    if found:
        extra = {FOUND_COLUMN: found.column, **(extra or {})}
    if not extra:
        return 0
    stored = orjson.dumps(extra, default=str).decode()
    return orjson.dumps(_mask_links(extra), default=str).decode() if "@" in stored else stored


def _mask_links(cell: Any) -> Any:
    if isinstance(cell, str):
        return mask_password(cell) if "://" in cell else cell
    if isinstance(cell, dict):
        return {name: _mask_links(inner) for name, inner in cell.items()}
    return list(map(_mask_links, cell)) if isinstance(cell, list | tuple) else cell
