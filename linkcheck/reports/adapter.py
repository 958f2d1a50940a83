"""Shows a Result to itemadapter, and so to any pipeline or exporter, as one flat row."""

from collections.abc import Iterator
from typing import Any

from itemadapter import ItemAdapter
from itemadapter.adapter import AdapterInterface

from linkcheck.items import COLUMNS, Result
from linkcheck.reasons import Reason

_OURS = frozenset(COLUMNS)


class ResultAdapter(AdapterInterface):
    @classmethod
    def is_item_class(cls, item_class: type) -> bool:
        return issubclass(item_class, Result)

    def __getitem__(self, name: str) -> Any:
        return getattr(self.item, name) if name in _OURS else self.item.extra[name]

    def __setitem__(self, name: str, value: Any) -> None:
        if name == "reason":
            self.item.reason = Reason(value)
            self.item.verdict = self.item.reason.verdict
        elif name in _OURS:
            setattr(self.item, name, value)
            if name == "verdict":
                self.item.match_reason_to_verdict()
        else:
            self.item.extra[name] = value

    def __delitem__(self, name: str) -> None:
        del self.item.extra[name]

    def __iter__(self) -> Iterator[str]:
        yield from COLUMNS
        yield from self.item.extra

    def __len__(self) -> int:
        return len(COLUMNS) + len(self.item.extra)


def register_adapter() -> None:
    if ResultAdapter not in ItemAdapter.ADAPTER_CLASSES:
        ItemAdapter.ADAPTER_CLASSES.appendleft(ResultAdapter)  # type: ignore[attr-defined]
