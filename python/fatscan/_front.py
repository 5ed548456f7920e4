"""The command line. The tool reads it all; this stays only where the tool may ask for help."""

from __future__ import annotations

import os
import signal
import sys
from typing import NoReturn

from ._request import PROGRAM, is_lock


def _may_need_help(argument: str) -> bool:
    """The tool takes any start of an option's name that is unique."""
    if argument == "-" or (
        len(argument) > 3 and any(o.startswith(argument) for o in ("--fetch", "--run"))
    ):
        return True
    return is_lock(argument.partition("=")[2] if argument.startswith("--") else argument)


def main() -> NoReturn:
    arguments = sys.argv[1:]
    if not any(map(_may_need_help, arguments)):
        # Python ignores SIGPIPE, and the program would inherit that.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.execv(PROGRAM, ["fatscan", *arguments])
    from ._helper import run_tool

    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    try:
        status = run_tool(arguments)
    except KeyboardInterrupt:
        status = -signal.SIGINT
    sys.exit(status if status >= 0 else 128 - status)
