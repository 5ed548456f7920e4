"""What a call asks for, as the tool's operands and options; and what comes back."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Union

StrPath = Union[str, "os.PathLike[str]"]
Option = Union[None, bool, int, StrPath, Iterable[Union[int, StrPath]]]
Reply = tuple[dict[str, Any], int, list[str]]


class Error(Exception):
    """fatscan gave no document."""


class UsageError(Error, ValueError):
    """An option, a value or a setting is wrong; the tool would exit 2."""


class ReadError(Error, OSError):
    """A path is not there, or an input cannot be used at all."""


def _encode(value: int | StrPath) -> bytes:
    encoded = os.fsencode(str(value) if isinstance(value, int) else value)
    if b"\0" in encoded:
        raise UsageError(f"{value!r} holds a NUL character")
    return encoded


def operands(paths: Iterable[StrPath]) -> Iterator[bytes]:
    for path in map(_encode, paths):
        if not os.path.exists(path):
            raise ReadError(f"{os.fsdecode(path)}: No such file or directory")
        yield path


def settings(options: Mapping[str, Option]) -> Iterator[tuple[bytes, bytes | None]]:
    """A long option's name and its value, once for each time that it is given. A flag has none."""
    for keyword, option in {**options, "format": "json"}.items():
        name = _encode(keyword.replace("_", "-"))
        if isinstance(option, bool) or option is None:
            yield from [(name, None)] if option else []
        elif isinstance(option, (int, str, os.PathLike)):
            yield name, _encode(option)
        else:
            yield from ((name, _encode(value)) for value in option)


def reply(document: bytes, exit_status: int, messages: Iterable[bytes]) -> Reply:
    lines = [os.fsdecode(message) for message in messages]
    if not document:
        raise ReadError("\n".join(lines))
    return json.loads(document), exit_status, lines
