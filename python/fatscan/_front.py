"""The command line. Lock files and --fetch are dealt with here, and all the rest is the tool's own."""

from __future__ import annotations

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

from ._request import PROGRAM, Error, ReadError, lock_syntax

EXIT_UNDECIDED = 3
EXIT_INTERRUPTED = 128 + signal.SIGINT


@contextmanager
def prepared(
    command: str,
    words: Sequence[str],
    context: Mapping[str, Sequence[str]],
    warn: Callable[[str], None],
    fetches: bool,
    shows_progress: bool = False,
) -> Iterator[dict[str, list[str]]]:
    """The values to add to --pins and --catalog, which hold while this lasts."""
    paths = list(context.get("in", []) if command == "versions" else words)
    if not fetches and not any(map(lock_syntax, paths)):
        yield {}
        return
    with tempfile.TemporaryDirectory() as scratch:
        try:
            from ._pins import Preparation

            fetcher = None
            if fetches:
                from ._fetch import Fetcher

                fetcher = Fetcher(warn, shows_progress)
            preparation = Preparation(context, Path(scratch), warn, fetcher)
            for path in paths:
                preparation.add_path(path)
            for name in words if command == "versions" and fetches else []:
                preparation.add_releases(name)
        except ModuleNotFoundError as error:
            raise ReadError(f"{error}; install fatscan with its requirements") from error
        yield {"pins": preparation.pins, "catalog": preparation.catalogs}


def _warn(message: str) -> None:
    """Names from the input stay text."""
    text = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in message)
    print(f"fatscan: {text}", file=sys.stderr)


def _split(arguments: Sequence[str]) -> tuple[str, list[str], dict[str, list[str]]]:
    """The command, the operands and the options' values. The tool's help tells which options have one."""
    command = arguments[0] if arguments[0] in ("check", "diff", "list", "size", "versions") else ""
    usage = subprocess.check_output([PROGRAM, *filter(None, [command]), "--help"], text=True)
    valued = re.findall(r"(?m)^  (?:-., )?(--[a-z-]+) \S", usage) + ["-j"]
    operands: list[str] = []
    values: dict[str, list[str]] = {}
    words = iter(arguments[bool(command) :])
    for word in words:
        name, is_joined, value = word.partition("=")
        if word == "--":
            operands += words
        elif name in valued:
            values.setdefault(name.lstrip("-"), []).append(value if is_joined else next(words, ""))
        elif word == "-" or not word.startswith("-"):
            operands.append(word)
    return command, operands, values


def _run_prepared(arguments: Sequence[str]) -> int:
    command, operands, values = _split(arguments)
    with tempfile.NamedTemporaryFile() as copy:
        # Standard input is read more than once from here on.
        has_input = "-" in operands or "-" in values.get("machine", [])
        if has_input:
            shutil.copyfileobj(sys.stdin.buffer, copy)
            copy.flush()
            copy.seek(0)
        for words in (operands, values.get("machine", [])):
            words[:] = [copy.name if word == "-" else word for word in words]
        shows_progress = not {"-q", "--quiet"} & set(arguments)
        with prepared(
            command, operands, values, _warn, "--fetch" in arguments, shows_progress
        ) as more:
            flags = [f"--{name}={value}" for name in more for value in more[name]]
            flags = [flag.replace(f"--pins={copy.name}=", "--pins=-=") for flag in flags]
            own = [word for word in arguments if word != "--fetch"]
            return subprocess.call(
                [PROGRAM, *flags, *own], stdin=copy if has_input else None, close_fds=False
            )


def main() -> NoReturn:
    arguments = sys.argv[1:]
    if "--run" in arguments:
        from ._helper import run_tool

        signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
        try:
            sys.exit(run_tool(arguments))
        except KeyboardInterrupt:
            sys.exit(EXIT_INTERRUPTED)
    if "--fetch" not in arguments and not any(map(lock_syntax, arguments)):
        # Python ignores SIGPIPE, and the program would inherit that.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.execv(PROGRAM, ["fatscan", *arguments])
    try:
        status = _run_prepared(arguments)
    except (Error, OSError) as error:
        _warn(str(error))
        status = EXIT_UNDECIDED
    except KeyboardInterrupt:
        status = EXIT_INTERRUPTED
    sys.exit(status if status >= 0 else 128 - status)
