"""The fatscan program that the package holds, and the environment that the package is in."""

from __future__ import annotations

import os
import sys
import sysconfig
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from . import _helper
from ._request import Option, Reply, StrPath, UsageError, operands, reply, settings

EXIT_USAGE = 2


def environment_paths() -> list[str]:
    """What this Python imports packages from, in its order, and its virtual or conda root."""
    prefix = Path(sys.prefix)
    is_environment = sys.prefix != sys.base_prefix or (prefix / "conda-meta").is_dir()
    standard = Path(sysconfig.get_path("stdlib"))
    roots: list[Path] = []
    # The first entry is the working folder or the script's, and may be a whole home folder.
    for folder in map(Path, sys.path[0 if sys.flags.isolated else 1 :]):
        is_site = folder.name.endswith("-packages")
        if is_environment and is_site and folder.is_relative_to(prefix):
            folder = prefix
        elif not is_site and (folder.is_relative_to(standard) or str(folder) not in _python_path()):
            # The tool follows .pth files by itself, and reads only what can be imported there.
            continue
        if folder.is_dir() and folder not in roots:
            roots.append(folder)
    return [str(root) for root in roots]


def _python_path() -> list[str]:
    return [
        os.path.abspath(entry)
        for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep)
        if entry
    ]


def run(command: str, words: Iterable[StrPath], options: Mapping[str, Option]) -> Reply:
    """A command for this machine. That asks the driver, which the library never does."""
    flags = [
        b"--" + name + (b"" if value is None else b"=" + value) for name, value in settings(options)
    ]
    named = [] if command == "scan" else [command.encode()]
    arguments = [*named, *flags, b"--", *operands(command, words)]
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        status = _helper.run_tool(arguments, output, errors)
        output.seek(0)
        errors.seek(0)
        messages = [line.removeprefix(b"fatscan: ") for line in errors.read().splitlines()]
        if status == EXIT_USAGE:
            raise UsageError(os.fsdecode(b"\n".join(messages[:-1])))
        return reply(output.read(), status, messages)
