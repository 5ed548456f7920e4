"""What a call asks for, as the tool's operands and options; and what comes back."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Union

StrPath = Union[str, "os.PathLike[str]"]
Value = Union[float, StrPath]
Option = Union[None, bool, Value, Iterable[Value]]
Reply = tuple[dict[str, Any], int, list[str]]

PROGRAM = Path(__file__).with_name("bin") / "fatscan"
LOCK_HEAD = 64 << 10


class Error(Exception):
    """fatscan gave no document."""


class UsageError(Error, ValueError):
    """An option, a value or a setting is wrong; the tool would exit 2."""


class ReadError(Error, OSError):
    """A path is not there, or an input cannot be used at all."""


def _encode(value: Value) -> bytes:
    encoded = os.fsencode(str(value) if isinstance(value, (int, float)) else value)
    if b"\0" in encoded:
        raise UsageError(f"{value!r} holds a NUL character")
    return encoded


def _existing(path: bytes) -> bytes:
    """To a function, "-" is a file like any other, and never standard input."""
    if not os.path.exists(path):
        raise ReadError(f"{os.fsdecode(path)}: No such file or directory")
    return b"./-" if path == b"-" else path


def operands(command: str, words: Iterable[StrPath]) -> list[bytes]:
    encoded = map(_encode, words)
    return list(encoded if command in ("archs", "versions") else map(_existing, encoded))


def values_of(option: Option) -> list[Value]:
    if option is None or isinstance(option, bool):
        return []
    return [option] if isinstance(option, (int, float, str, os.PathLike)) else list(option)


def settings(options: Mapping[str, Option]) -> Iterator[tuple[bytes, bytes | None]]:
    """A long option's name and its value, once for each time that it is given. A flag has none."""
    for keyword, option in {**options, "format": "json"}.items():
        name = _encode(keyword.rstrip("_").replace("_", "-"))
        if option is True:
            yield name, None
        for value in map(_encode, values_of(option)):
            yield name, _existing(value) if name == b"machine" else value


def is_lock(path: StrPath) -> bool:
    """Lock files are known by their content, since "git show" saves one under any name."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        data = file.read(LOCK_HEAD)
    head = data.decode(json.detect_encoding(data), errors="replace")
    return "\0" not in head and bool(re.search(r"(?m)^(\[\[package|environments:)", head))


def reply(document: bytes, exit_status: int, messages: Iterable[bytes]) -> Reply:
    lines = [os.fsdecode(message) for message in messages]
    if not document:
        raise ReadError("\n".join(lines))
    return json.loads(document), exit_status, lines
