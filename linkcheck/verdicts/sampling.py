"""Whether the start of a page is enough to judge it by."""

from linkcheck.verdicts.evidence import Reply
from linkcheck.verdicts.page import Page
from linkcheck.verdicts.phrases import phrases


def gives_cause_for_doubt(start_of_body: bytes, content_type: str = "text/html") -> bool:
    """For a web page with a good status. If not, the rest of it would change no verdict."""
    page = Page(Reply(200, {"content-type": content_type}, start_of_body, complete=False))
    return page.is_slight or bool(phrases("missing", "phrases").found_in(page.glance))
