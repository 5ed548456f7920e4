"""Predict whether CUDA software loads on a GPU and driver.

Each function runs the command of the same name through libfatscan, and returns its JSON document
as an object. A keyword is a long option with underscores for dashes: ``min_driver=525`` is
``--min-driver 525``, ``True`` gives a flag, and a list repeats the option. fatscan-python(3) is
the manual.
"""

from __future__ import annotations

import os
from collections.abc import Sequence

from . import _front, _library, _tool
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
from ._request import Error, Option, ReadError, Reply, StrPath, UsageError, Value, values_of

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


def _spelled(value: Value) -> str:
    return str(value) if isinstance(value, (int, float)) else os.fsdecode(value)


def _run(
    command: str, words: Sequence[StrPath], options: dict[str, Option], asks_driver: bool = False
) -> Reply:
    fetches = bool(options.pop("fetch", False))
    values = {
        name.rstrip("_"): list(map(_spelled, values_of(option))) for name, option in options.items()
    }
    options |= {name: values[name.rstrip("_")] for name in options if values[name.rstrip("_")]}
    messages: list[str] = []
    operands = [os.fsdecode(word) for word in words]
    with _front.prepared(command, operands, values, messages.append, fetches) as more:
        options |= {name: [*more[name], *values.get(name, [])] for name in more}
        document, status, lines = (_tool if asks_driver else _library).run(command, words, options)
    return document, status, messages + lines


def scan(*paths: StrPath, on: Option = None, machine: Option = None, **options: Option) -> Report:
    """Say whether the paths, or else this Python environment, load on each target.

    ``on`` names targets such as "a100@550", and ``machine`` files that describe some. With
    neither, the targets are this machine's GPUs, if it has any; ``run=True`` then also imports
    each GPU package in a child process, and tries it on the GPU.
    """
    if not paths and not options.get("each"):
        options["together"] = True
    options |= {"on": on, "machine": machine}
    is_for_tool = not (on or machine) or bool(options.get("run"))
    return Report(*_run("scan", paths or _tool.environment_paths(), options, is_for_tool))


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
