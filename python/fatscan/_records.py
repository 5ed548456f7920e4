"""The objects of fatscan-json(5). Every key is an attribute; the usual ones have their types here."""

from __future__ import annotations

import functools
from typing import Any, Literal, Optional, cast, get_args, get_type_hints

AnswerKind = Literal["loads", "limited", "fails", "unknown", "none"]


class Record:
    """A JSON object. ``json`` is that object as a dictionary."""

    def __init__(self, json: dict[str, Any]) -> None:
        self.json = json

    def __getattr__(self, key: str) -> Any:
        if key == "json" or key not in self.json:
            raise AttributeError(f"{type(self).__name__} has no key {key!r}")
        value = _wrap(self.json[key], _class_of(cast(type, type(self)), key))
        setattr(self, key, value)
        return value

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self.json})

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Record) and self.json == other.json

    def __repr__(self) -> str:
        keys = type(self).__dict__.get("__annotations__") or self.json
        shown = (f"{key}={getattr(self, key)!r}" for key in keys if key in self.json)
        return f"{type(self).__name__}({', '.join(shown)})"


@functools.cache
def _class_of(owner: object, key: str) -> type[Record]:
    """The class that a key's annotation names, alone, in a list or as an option."""
    hint = get_type_hints(owner).get(key)
    for candidate in (*get_args(hint), hint):
        if candidate in _CLASSES:
            named: type[Record] = candidate
            return named
    return Record


def _wrap(value: Any, kind: type[Record]) -> Any:
    if isinstance(value, list):
        return [_wrap(item, kind) for item in value]
    return kind(value) if isinstance(value, dict) else value


class Target(Record):
    gpu: Optional[str]
    cc: str
    driver: Optional[str]


class Fix(Record):
    kind: str
    message: str
    command: Optional[str]


class Cause(Record):
    answer: AnswerKind
    reason: str
    message: str
    error: Optional[str]
    error_text: Optional[str]
    paths: list[str]
    fixes: list[Fix]


class Answer(Record):
    answer: AnswerKind
    oldest_driver: Optional[str]
    causes: list[Cause]
    conditions: list[Cause]


class Package(Record):
    name: Optional[str]
    version: Optional[str]
    device_code_size: int
    paths: list[str]
    answers: list[Record]


class File(Record):
    path: str
    package: Optional[str]
    verdicts: list[Record]
    problems: list[Record]


class Summary(Record):
    answers: list[Answer]
    packages: list[Package]
    link_causes: list[Cause]


class Finding(Record):
    rule: str
    severity: Literal["error", "warning", "note"]
    path: Optional[str]
    message: str
    fix: Optional[str]
    waived_by: Optional[str]


class Change(Record):
    lost: list[str]
    gained: list[str]
    floor_rose: bool


class Document(Record):
    """A command's whole result. It is true when the tool would exit 0."""

    def __init__(self, json: dict[str, Any], exit_status: int, messages: list[str]) -> None:
        super().__init__(json)
        self.exit_status = exit_status
        self.messages = messages

    def __bool__(self) -> bool:
        return self.exit_status == 0


class Report(Document):
    targets: list[Target]
    files: list[File]
    summary: Summary

    @property
    def answers(self) -> list[Answer]:
        """One for each target."""
        return self.summary.answers

    @property
    def packages(self) -> list[Package]:
        """The packages that have device code, packed or installed, each with its answers."""
        return self.summary.packages

    def __repr__(self) -> str:
        return f"Report(targets={self.targets!r}, answers={self.answers!r})"


class Check(Document):
    passed: bool
    findings: list[Finding]


class Diff(Document):
    lost_support: bool
    whole: Change
    files: list[Change]


class Versions(Document):
    targets: list[Target]
    newest: Optional[Record]
    command: Optional[str]


_CLASSES = Record.__subclasses__()
