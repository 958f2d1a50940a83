"""Starting one of our own modules as a process."""

import os
import sys
from typing import Any


def python_module(module: str, *arguments: object) -> dict[str, Any]:
    """Arguments for Popen. The child finds what this process finds, and nothing in its working directory."""
    path = os.pathsep.join(os.path.abspath(entry) for entry in sys.path if entry)
    return {
        "args": [sys.executable, "-P", "-m", module, *map(str, arguments)],
        "env": os.environ | {"PYTHONPATH": path},
    }
