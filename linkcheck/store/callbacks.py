"""Results as deliveries to a run's `--callback` address."""

import hashlib
import hmac
from collections.abc import Sequence
from typing import Any

import orjson

from linkcheck.net.guard import AddressRules
from linkcheck.options.declare import secret
from linkcheck.store import outbox
from linkcheck.store.database import Store
from linkcheck.store.runs import Run

RESULTS_PER_DELIVERY = 500
SIGNATURE_HEADER = "X-Linkcheck-Signature"


def announce(store: Store, run: Run, rows: Sequence[dict[str, Any]]) -> None:
    """Call it in the transaction that stores these rows."""
    options = run.options
    assert options.callback
    # A command's callback is the operator's own address, wherever its list came from.
    rules = AddressRules.of(options, trusted=run.app is None)
    for start in range(0, len(rows), RESULTS_PER_DELIVERY):
        results = rows[start : start + RESULTS_PER_DELIVERY]
        body = orjson.dumps({"run": run.id, "total": run.total, "results": results}, default=str)
        headers = {}
        if options.callback_secret:
            digest = hmac.new(secret(options.callback_secret).encode(), body, hashlib.sha256).hexdigest()
            headers[SIGNATURE_HEADER] = f"sha256={digest}"
        outbox.enqueue(store, options.callback, rules, headers, body, run=run.id, app=run.app)
