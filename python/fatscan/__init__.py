"""Predict whether CUDA software loads on a GPU and driver.

Each function runs the command of the same name through libfatscan, and returns its JSON document
as an object. A keyword is a long option with underscores for dashes: ``min_driver=525`` is
``--min-driver 525``, ``True`` gives a flag, and a list repeats the option. fatscan-python(3) is
the manual.
"""

from __future__ import annotations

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
)
from ._request import Error, Option, ReadError, StrPath, UsageError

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
    "check",
    "diff",
    "scan",
]

__version__ = _library.version()


def scan(*paths: StrPath, on: Option = None, machine: Option = None, **options: Option) -> Report:
    """Say whether the paths, or else this Python environment, load on each target.

    ``on`` names targets such as "a100@550", and ``machine`` files that describe some. With
    neither, the targets are this machine's GPUs, if it has any.
    """
    operands = paths or _tool.environment_paths()
    if not paths and not options.get("each"):
        options["together"] = True
    if not on and not machine:
        return Report(*_tool.scan(operands, options))
    return Report(*_library.run("scan", operands, {"on": on, "machine": machine, **options}))


def check(*paths: StrPath, **options: Option) -> Check:
    """Hold the paths to the settings in .fatscan.yaml, and to those given here."""
    return Check(*_library.run("check", paths, options))


def diff(old: StrPath, new: StrPath, **options: Option) -> Diff:
    """Say which GPUs and drivers a new release loses and gains."""
    return Diff(*_library.run("diff", (old, new), options))
