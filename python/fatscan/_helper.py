"""The tool, started with a socket on which it asks this package to read locks, to fetch and to run.

The tool decides what it wants; docs/architecture.md lists its requests.
"""

from __future__ import annotations

import json
import os
import socket
import subprocess
from collections.abc import Mapping, Sequence
from typing import IO, Any

from ._request import PROGRAM, Error

REQUEST_VERSION = 1


def _answer(request: Mapping[str, Any]) -> dict[str, Any]:
    """Each task's module is imported only when it is wanted, as some take long."""
    if request["request"] != REQUEST_VERSION:
        return {"error": "the tool and the Python package are of different releases"}
    try:
        if request["task"] == "run":
            from . import _trials

            return _trials.answer(request)
        from . import _tasks

        return _tasks.answer(request)
    except ModuleNotFoundError as error:
        return {"error": f"{error}; install fatscan with its requirements"}
    except (Error, OSError) as error:
        return {"error": str(error)}


def run_tool(
    arguments: Sequence[str | bytes],
    stdout: IO[bytes] | None = None,
    stderr: IO[bytes] | None = None,
) -> int:
    """Gives its exit status."""
    own, theirs = socket.socketpair()
    with own, theirs:
        tool = subprocess.Popen(
            [PROGRAM, *arguments],
            stdout=stdout,
            stderr=stderr,
            pass_fds=[theirs.fileno()],
            env={**os.environ, "FATSCAN_HELPER": str(theirs.fileno())},
        )
        theirs.close()
        try:
            with own.makefile("rb") as requests:
                for line in requests:
                    own.sendall(json.dumps(_answer(json.loads(line))).encode() + b"\n")
            return tool.wait()
        finally:
            tool.kill()
            tool.wait()
