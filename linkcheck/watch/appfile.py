"""Reading the YAML of an application's file, so that each fault names the file and the key."""

import difflib
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import yaml

from linkcheck.errors import OptionError

MAX_FILE_BYTES = 1_000_000
NBSP = "\u00a0"  # Text that is copied from a web page often has it.
T = TypeVar("T")


class _Loader(yaml.SafeLoader):
    """It also reads what only Ruby's YAML writes, and leaves a secret such as 0123 or 1e5 as it was typed."""

    def number(self, node: yaml.ScalarNode) -> Any:
        for kind in (int, float):
            try:
                if str(kind(node.value)) == node.value:
                    return kind(node.value)
            except ValueError:
                pass
        return node.value

    def ruby_regex(self, node: yaml.ScalarNode) -> str:
        source, _, flags = node.value.removeprefix("/").rpartition("/")
        kept = "".join(flag for flag in flags if flag in "imx")
        return f"(?{kept}){source}" if kept else str(source)


for _tag in ("int", "float", "timestamp"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", _Loader.number)
_Loader.add_constructor("!ruby/regexp", _Loader.ruby_regex)


@dataclass(frozen=True)
class Node:
    """A value in a file, and the keys that lead to it. A blank value counts as a missing one."""

    path: Path
    key: str
    value: Any

    @classmethod
    def read(cls, path: Path) -> "Node":
        try:
            with path.open("rb") as file:
                content = file.read(MAX_FILE_BYTES + 1)
            if len(content) > MAX_FILE_BYTES:
                raise OptionError(f"{path}: the file is larger than {MAX_FILE_BYTES:,} bytes")
            return cls(path, "", yaml.load(content, _Loader))
        except OSError as error:
            raise OptionError(f"cannot read {path}: {error.strerror}") from None
        except yaml.MarkedYAMLError as error:  # Its own message quotes the line, which may hold a secret.
            line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
            hint = (
                "; the file has no-break spaces, which YAML does not take for spaces"
                if NBSP.encode() in content
                else ""
            )
            raise OptionError(f"{path}{line}: this is not valid YAML ({error.problem}){hint}") from None
        except yaml.YAMLError:
            raise OptionError(f"{path}: this is not text in UTF-8; save it in that encoding") from None
        except RecursionError:
            raise OptionError(f"{path}: the file is nested too deeply") from None

    def __bool__(self) -> bool:
        return self.value is not None and self.value != ""

    def __getitem__(self, key: str) -> "Node":
        return Node(self.path, f"{self.key}.{key}" if self.key else key, self.mapping().get(key))

    def mapping(self) -> dict[str, Any]:
        if self and not isinstance(self.value, dict):
            raise self.fault("expected keys with values, such as `name: value`")
        return {str(key).removeprefix(":"): value for key, value in (self.value or {}).items()}

    def entries(self) -> list["Node"]:
        """A lone value stands for a list of one."""
        if not isinstance(self.value, list):
            return [self] if self else []
        return [Node(self.path, f"{self.key}[{number}]", value) for number, value in enumerate(self.value, 1)]

    def parse(self, parser: Callable[[str], T]) -> T:
        if not self:
            raise self.fault("a value is needed")
        if isinstance(self.value, dict | list):
            raise self.fault("expected one value; put it in quotes if it starts with a bracket")
        try:
            return parser(str(self.value))
        except ValueError as error:
            raise self.fault(str(error)) from None
        except OSError as error:
            raise self.fault(f"cannot read {error.filename}: {error.strerror}") from None

    def parse_or(self, default: T, parser: Callable[[str], T]) -> T:
        return self.parse(parser) if self else default

    def refuse_misspelt(self, known: Collection[str]) -> None:
        """Other keys are tolerated, as Watchbot's files have some; one that is nearly a missing key is a slip."""
        given = self.mapping()
        missing = {name.lower(): name for name in known if name not in given}
        for key in given:
            if NBSP in key:
                raise self[key.strip()].fault("there is a no-break space at this key; type a plain one")
            if key not in known and (close := difflib.get_close_matches(key.lower(), missing, 1, 0.85)):
                raise self[key].fault(f"there is no such key; did you mean {missing[close[0]]}?")

    def fault(self, why: str) -> OptionError:
        return OptionError(": ".join(filter(None, (str(self.path), self.key, why))))
