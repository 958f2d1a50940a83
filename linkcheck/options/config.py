"""Reads linkcheck.toml."""

import os
from typing import Any

from linkcheck.errors import OptionError

DEFAULT_PATH = "linkcheck.toml"
MAX_CONFIG_BYTES = 4_000_000


def find_config(named: str | None) -> str | None:
    return named or (DEFAULT_PATH if os.path.lexists(DEFAULT_PATH) else None)


def read_config(path: str) -> dict[str, Any]:
    import tomllib  # Most runs have no file.

    try:
        with open(path, "rb") as file:
            data = file.read(MAX_CONFIG_BYTES + 1)
        if len(data) > MAX_CONFIG_BYTES:
            raise OptionError(f"the file is larger than {MAX_CONFIG_BYTES // 1_000_000} MB")
        return tomllib.loads(data.decode("utf-8-sig"))
    except OSError as error:
        raise OptionError(f"the file cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise OptionError("the file is not in UTF-8; save it in that encoding") from None
    except RecursionError:
        raise OptionError("the file is nested too deeply") from None
    except ValueError as error:
        hint = "; put a pattern with backslashes in 'single quotes'" if "\\" in str(error) else ""
        raise OptionError(f"the file is not valid TOML: {error}{hint}") from None
