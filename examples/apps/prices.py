from linkcheck.watch import CannotTell, Visit


def price_dropped(visit: Visit) -> dict[str, float] | None:
    """Fires when a product costs less than it did at the check before."""
    if visit.page is None:  # The link is not ok just now.
        return None
    tag = visit.page.parse().css_first(visit.options["selector"])
    if tag is None:
        raise CannotTell("The page shows no price.")
    price = float(tag.text().strip().removeprefix("$").replace(",", ""))
    before = visit.state.get("price", price)
    visit.state["price"] = price
    return {"from": before, "to": price} if price < before else None
