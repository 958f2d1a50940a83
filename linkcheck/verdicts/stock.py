"""Whether a page's schema.org data calls its product sold out. That data is the same in every language."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from linkcheck.verdicts.page import Page, TooComplex, fold

if TYPE_CHECKING:
    from turbohtml import Document

QUICK_ITEMS = 200

# Of schema.org's ItemAvailability. Back orders and pre-orders can still be bought. Open Graph adds spaces, and "oos".
_SOLD_OUT = frozenset({"outofstock", "soldout", "discontinued", "oos"})
_PRODUCTS = re.compile(r"(?:^|[/:\s])(?:(?:Individual)?Product(?:Group|Model)?|Book|Vehicle|Car|\w*Event)(?:\s|$)")
_OWN_PARTS = ("offers", "hasVariant")  # Any other product inside a product is a related one.
_ITEM = "[itemscope], [typeof]"


class _Product(NamedTuple):
    name: str
    offers: list[str]  # The availability of each.


def sold_out(page: Page) -> str | None:
    """The word that the page uses, if every offer of its own product has such a word."""
    if not page.is_html or "availability" not in page.source:
        return None
    tree = page.new_tree()
    if page.quick and len(tree.select(f"{_ITEM}, script")) > QUICK_ITEMS:
        raise TooComplex  # Items inside items are searched again.
    products = [product for product in (*_in_json_ld(tree), *_in_attributes(tree)) if product.offers]
    heading = fold(" ".join(node.text for node in tree.select("title, h1")))
    if own := [product for product in products if product.name and product.name in heading]:
        longest = max(len(product.name) for product in own)  # "Kettle" is also in the heading of "Kettle lid".
        products = [product for product in own if len(product.name) == longest]
    elif len({product.name for product in products}) > 1:
        products = []  # A category, or related items.
    offers = [offer for product in products for offer in product.offers] or [
        tag.attr("content") or "" for tag in tree.select('meta[property$=":availability"]')
    ]
    words = [re.split("[/:]", offer.strip().rstrip("/"))[-1] for offer in offers]
    return words[0] if words and all(re.sub("[ _-]", "", word.lower()) in _SOLD_OUT for word in words) else None


def _in_json_ld(tree: "Document") -> list[_Product]:
    products: list[_Product] = []
    for script in tree.select('script[type^="application/ld+json" i]'):
        with suppress(ValueError, RecursionError):
            things = list(_main_things(json.loads(script.text, strict=False)))
            by_id = {str(thing["@id"]): thing for thing in things if "@id" in thing}
            products += [
                _Product(fold(str(thing.get("name", ""))), list(_offers(thing, by_id)))
                for thing in things
                if any(_PRODUCTS.search(str(kind)) for kind in _several(thing.get("@type")))
            ]
    return products


def _main_things(data: Any) -> Iterator[dict[str, Any]]:
    for thing in _several(data):
        if isinstance(thing, dict):
            yield thing
            yield from _main_things([*_several(thing.get("@graph")), thing.get("mainEntity")])


def _offers(thing: dict[str, Any], unvisited: dict[str, Any]) -> Iterator[str]:
    yield from (
        str(each.get("@id") if isinstance(each, dict) else each) for each in _several(thing.get("availability"))
    )
    for part in (part for name in _OWN_PARTS for part in _several(thing.get(name)) if isinstance(part, dict)):
        yield from _offers(unvisited.pop(str(part.get("@id")), part) if len(part) == 1 else part, unvisited)


def _several(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _in_attributes(tree: "Document") -> Iterator[_Product]:
    """Microdata and RDFa."""
    for item in tree.select(_ITEM):
        if _PRODUCTS.search(item.attr("itemtype") or item.attr("typeof") or "") and _is_main(item):
            names = [node for node in item.select('[itemprop~="name"], [property~="name"]') if _owner(node, ()) == item]
            tags = item.select('[itemprop~="availability"], [property$="availability"]')
            offers = [
                tag.attr("href") or tag.attr("content") or tag.text for tag in tags if _owner(tag, _OWN_PARTS) == item
            ]
            yield _Product(fold(names[0].attr("content") or names[0].text) if names else "", offers)


def _is_main(item: Any) -> bool:
    return _role(item) in ("", "mainEntity") and not item.closest('aside, [itemtype$="ItemList"]')


def _role(item: Any) -> str:
    return str(item.attr("itemprop") or item.attr("property") or "").rpartition(":")[2]


def _owner(node: Any, through: tuple[str, ...]) -> Any:
    item = node.parent.closest(_ITEM)
    while item and _role(item) in through:
        item = item.parent.closest(_ITEM)
    return item
