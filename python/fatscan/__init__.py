"""Predict whether CUDA software loads on a GPU and driver.

Each function runs the command of the same name through libfatscan, and returns its JSON document
as an object. A keyword is a long option with underscores for dashes: ``min_driver=525`` is
``--min-driver 525``, ``True`` gives a flag, and a list repeats the option. fatscan-python(3) is
the manual.
"""

from __future__ import annotations

import os
from collections.abc import Sequence

from . import _library, _tool
from ._records import (
    Answer,
    Cause,
    Change,
    Check,
    Diff,
    Document,
    File,
    Finding,
    Fix,
    Package,
    Record,
    Report,
    Target,
    Versions,
)
from ._request import Error, Option, ReadError, Reply, StrPath, UsageError, is_lock, values_of

__all__ = [
    "Answer",
    "Cause",
    "Change",
    "Check",
    "Diff",
    "Document",
    "Error",
    "File",
    "Finding",
    "Fix",
    "Package",
    "ReadError",
    "Record",
    "Report",
    "Target",
    "UsageError",
    "Versions",
    "archs",
    "check",
    "diff",
    "machine",
    "scan",
    "size",
    "versions",
]

__version__ = _library.version()


def _run(
    command: str, words: Sequence[StrPath], options: dict[str, Option], asks_driver: bool = False
) -> Reply:
    """Only the tool loads libcuda, and asks this package to read locks, to fetch and to run."""
    options = {
        k: v if v is None or isinstance(v, bool) else values_of(v) for k, v in options.items()
    }
    paths = [
        *words,
        *(os.fspath(v) for v in values_of(options.get("in_")) if not isinstance(v, (int, float))),
    ]
    needs_tool = (
        asks_driver or options.get("fetch") or options.get("run") or any(map(is_lock, paths))
    )
    run = _tool.run if needs_tool else _library.run
    return run(command, words, options)


def scan(*paths: StrPath, on: Option = None, machine: Option = None, **options: Option) -> Report:
    """Say whether the paths, or else this Python environment, load on each target.

    ``on`` names targets such as "a100@550", and ``machine`` files that describe some. With
    neither, the targets are this machine's GPUs, if it has any; ``run=True`` then also imports
    each GPU package in a child process, and tries it on the GPU.
    """
    if not paths and not options.get("each"):
        options["together"] = True
    options |= {"on": on, "machine": machine}
    return Report(*_run("scan", paths or _tool.environment_paths(), options, not (on or machine)))


def versions(*names: str, on: Option = None, machine: Option = None, **options: Option) -> Versions:
    """Say which releases of some packages load on the targets. ``in_`` stands for ``--in``."""
    options |= {"on": on, "machine": machine}
    return Versions(*_run("versions", names, options, not (on or machine)))


def check(*paths: StrPath, **options: Option) -> Check:
    """Hold the paths to the settings in .fatscan.yaml, and to those given here."""
    return Check(*_run("check", paths, options))


def diff(old: StrPath, new: StrPath, **options: Option) -> Diff:
    """Say which GPUs and drivers a new release loses and gains, or which targets are worse off."""
    return Diff(*_run("diff", (old, new), options))


def size(*paths: StrPath, **options: Option) -> Document:
    """Say where the bytes of device code go, and what would save some."""
    return Document(*_run("size", paths, options))


def archs(*words: str, **options: Option) -> Document:
    """Explain an architecture list, or what a toolkit builds. ``as_`` and ``from_`` name syntaxes."""
    return Document(*_library.run("archs", words, options))


def machine(*paths: StrPath, **options: Option) -> Document:
    """Describe this machine, or those that the files describe."""
    return Document(*(_library if paths else _tool).run("machine", paths, options))
