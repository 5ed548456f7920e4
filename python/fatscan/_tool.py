"""The fatscan program that the package holds, and the environment that the package is in."""

from __future__ import annotations

import os
import signal
import site
import subprocess
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NoReturn

from ._request import Option, Reply, StrPath, UsageError, operands, reply, settings

PROGRAM = Path(__file__).with_name("bin") / "fatscan"
EXIT_USAGE = 2


def main() -> NoReturn:
    # Python ignores SIGPIPE, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(PROGRAM, ["fatscan", *sys.argv[1:]])


def environment_paths() -> list[str]:
    """A virtual or conda environment's root, and each folder of packages that lies outside it."""
    prefix = Path(sys.prefix)
    is_environment = sys.prefix != sys.base_prefix or (prefix / "conda-meta").is_dir()
    roots = [prefix] if is_environment else []
    folders = site.getsitepackages()
    if site.ENABLE_USER_SITE:
        folders.append(site.getusersitepackages())
    for folder in map(Path, folders):
        if folder.is_dir() and not any(folder.is_relative_to(root) for root in roots):
            roots.append(folder)
    return [str(root) for root in roots]


def scan(paths: Iterable[StrPath], options: Mapping[str, Option]) -> Reply:
    """Scan for this machine. That asks the driver, which the library never does."""
    flags = [
        b"--" + name + (b"" if value is None else b"=" + value) for name, value in settings(options)
    ]
    ran = subprocess.run(
        [PROGRAM, *flags, "--", *operands(paths)], capture_output=True, check=False
    )
    messages = [line.removeprefix(b"fatscan: ") for line in ran.stderr.splitlines()]
    if ran.returncode == EXIT_USAGE:
        raise UsageError(os.fsdecode(b"\n".join(messages[:-1])))
    return reply(ran.stdout, ran.returncode, messages)
