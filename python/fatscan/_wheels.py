"""Which file of a release an installer would take on the targets."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from packaging import tags
from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename

# Where the glibc of the targets is not known, the file for the newest is taken.
NEWEST_GLIBC_MINOR = 45
OLD_MANYLINUX = ("manylinux2014", "manylinux2010", "manylinux1")


def checked_name(name: str) -> str:
    """Whatever else a lock holds in a name's place must not reach pip."""
    if Requirement(name).name != name:
        raise ValueError(f"{name!r} is no package's name")
    return canonicalize_name(name)


@dataclass(frozen=True)
class Download:
    """One package file: the addresses that it may have, or what pip is to ask its index for."""

    label: str
    sources: tuple[str, ...]
    hashes: tuple[str, ...] = ()
    index_options: tuple[str, ...] = ()


@dataclass(frozen=True)
class Platform:
    python: str
    machine: str
    is_windows: bool = False
    glibc_minor: int | None = None

    @property
    def conda_subdir(self) -> str:
        return (
            "win-64"
            if self.is_windows
            else {"x86_64": "linux-64"}.get(self.machine, "linux-aarch64")
        )

    @functools.cached_property
    def wheel_platforms(self) -> list[str]:
        if self.is_windows:
            return ["win_amd64"]
        minors = range(self.glibc_minor or NEWEST_GLIBC_MINOR, 4, -1)
        systems = [*(f"manylinux_2_{minor}" for minor in minors), *OLD_MANYLINUX, "linux"]
        return [f"{system}_{self.machine}" for system in systems]

    @functools.cached_property
    def _ranks(self) -> dict[tags.Tag, int]:
        version = (3, int(self.python.split(".")[1]))
        interpreter = f"cp3{version[1]}"
        supported = [
            *tags.cpython_tags(version, [interpreter], self.wheel_platforms),
            *tags.compatible_tags(version, interpreter, self.wheel_platforms),
        ]
        return {tag: rank for rank, tag in reversed(list(enumerate(supported)))}

    def best_wheel(self, filenames: Iterable[str]) -> str | None:
        """Source archives are passed over, since they would have to be built."""
        ranked = [
            (self._ranks[tag], filename)
            for filename in filenames
            if filename.endswith(("any.whl", f"{self.machine}.whl", "amd64.whl"))
            for tag in parse_wheel_filename(filename)[3]
            if tag in self._ranks
        ]
        return min(ranked)[1] if ranked else None

    @functools.cache
    def holds(self, marker: str | None, groups: frozenset[str] = frozenset()) -> bool:
        """For some patch release of the Python, since which one is not known."""
        return any(self._holds_for(f"{self.python}.{patch}", marker, groups) for patch in (99, 0))

    def _holds_for(self, full_version: str, marker: str | None, groups: frozenset[str]) -> bool:
        environment: dict[str, Any] = {
            "python_version": self.python,
            "python_full_version": full_version,
            "implementation_version": full_version,
            "implementation_name": "cpython",
            "platform_python_implementation": "CPython",
            "platform_machine": "AMD64" if self.is_windows else self.machine,
            "platform_system": "Windows" if self.is_windows else "Linux",
            "sys_platform": "win32" if self.is_windows else "linux",
            "os_name": "nt" if self.is_windows else "posix",
            "extra": "",
            "extras": frozenset(),
            "dependency_groups": groups,
        }
        return not marker or Marker(marker).evaluate(environment)
