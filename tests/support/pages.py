"""Pages as the rules about them meet them."""

from tests.support.web import page

PROSE = "<p>The ferry leaves the north quay at dawn and calls at three islands before it turns for home.</p>" * 20


def article(title, extra=""):
    return page(title, f"<h1>{title}</h1>{extra}{PROSE}")


def reasons(check, links, **options):
    """`links` maps a name to a link."""
    return {name: result.reason for name, result in zip(links, check(*links.values(), **options), strict=True)}
