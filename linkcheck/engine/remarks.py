"""What the summary says, once, about the network that a run met."""

from collections import Counter

from cachetools import LRUCache

from linkcheck.engine.commits import Change
from linkcheck.engine.link_check import Check
from linkcheck.store.database import Store
from linkcheck.store.notes import set_note
from linkcheck.verdicts.evidence import Trouble

KNOWN_REMARKS = 1000

_TEXTS = {
    Trouble.SLOW_LINE: "The run was slowed by this machine's own line, or by a NAT or firewall on it.",
    Trouble.SLOW_RESOLVER: "The run was slowed by this machine's DNS resolver, which failed when it was asked faster.",
    Trouble.NO_WITNESS: (
        "Some hosts were silent while no other host answered, so the fault may be ours."
        " To settle it, check again with --witness and an address that works."
    ),
    Trouble.PORTAL: (
        "Unrelated hosts gave one and the same answer, as behind a captive portal: sign in to the network with a"
        " browser, and check again. If the answers are the hosts' own, name an https address that works with --witness."
    ),
    Trouble.UNKNOWN_AUTHORITY: (
        "Many hosts have certificates from one authority that is not trusted here ({}): a proxy that inspects TLS, or"
        " a private authority. If you trust it, add its certificate to the file that SSL_CERT_FILE names."
    ),
    Trouble.INVENTED_ADDRESS: (
        "This machine's DNS resolver invents an address for names that do not exist, so those cannot be judged."
        " Check again with another resolver."
    ),
    Trouble.SEARCH_DOMAIN: (
        "This machine's DNS search domain gives an address to every name. Full names were looked up without it."
    ),
    Trouble.DNS_FILTER: (
        "This machine's DNS resolver blocks some names by answering 0.0.0.0. To judge them, use one with no filter."
    ),
}


class Remarks:
    def __init__(self) -> None:
        self._said: LRUCache[tuple[int, str], bool] = LRUCache(KNOWN_REMARKS)
        self._unsaved: dict[tuple[int, str], str] = {}
        self._failed_lookups: Counter[int] = Counter()

    def trouble(self, check: Check, trouble: Trouble, name: str = "") -> None:
        if (run := check.plan.run) is not None and (run, trouble) not in self._said:
            self._said[run, trouble] = True
            self._unsaved[run, trouble] = _TEXTS[trouble].format(name[:200])

    def wayback_failed(self, check: Check) -> None:
        if (run := check.plan.run) is not None:
            self._failed_lookups[run] += 1
            count = self._failed_lookups[run]
            self._unsaved[run, "wayback"] = (
                f"Look-ups in the Wayback Machine that failed: {count:,}. Those links may have a copy all the same."
            )

    def take_unsaved(self) -> Change:
        unsaved, self._unsaved = self._unsaved, {}

        def save(store: Store) -> None:
            for (run, topic), text in unsaved.items():
                set_note(store, run, topic, text)

        return save
