"""How large a list may be. docs/lists.md states the same."""

from typing import NamedTuple

MAX_LINE = 16_000_000  # Characters in a line, and so in a cell.
MAX_COLUMNS = 2000
MAX_MISSING_CELLS = 50_000_000  # Short rows are filled up, at a cost that the file's size does not show.
MAX_NESTING = 64  # Levels of JSON.
MAX_ARRAYS = 100  # With links, side by side in a JSON object. The file is read once for each.
MAX_INDEX_DEPTH = 3  # Sitemap indexes inside each other.
MAX_KEPT_BYTES = 100_000_000  # Of a table that the store keeps, to give it back with its answers.
FETCH_SECONDS = 600
FETCH_DELAY = 0.05  # Between the sitemaps of one host, as between its links.

# Real lists shrink to between a fifth and a fiftieth when they are packed.
MAX_PACKING = 200
ANY_PACKING_BYTES = 64_000_000  # Up to this size, a list may be packed however tightly.


class Limits(NamedTuple):
    bytes: int  # Fetched and unpacked, for one list with the sitemaps that it names.
    sitemaps: int
    workbook_memory: int


OWN = Limits(8_000_000_000, 50_000, 4_000_000_000)
STRANGER = Limits(500_000_000, 1_000, 1_000_000_000)


def most_unpacked(packed: int) -> int:
    return max(ANY_PACKING_BYTES, packed * MAX_PACKING)
