"""From a lock file to the pins that its own tool would install by default on one platform."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from ._request import ReadError
from ._wheels import Platform, checked_name

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

PYTHON_MINORS = range(7, 20)
# A wheel for any platform that is larger than this may hold more than Python.
LARGEST_PURE_WHEEL = 16 << 20

Table = Mapping[str, Any]


@dataclass(frozen=True)
class Pin:
    name: str
    version: str | None
    url: str | None = None
    sha256: str | None = None
    index: str | None = None
    conda_build: str | None = None
    # Such a file is not the index's own of that version, so only its own record speaks for it.
    is_direct: bool = False
    is_pure: bool = False


@dataclass
class Lock:
    python: str
    folder: str
    tool: str | None = None
    oldest_python: str | None = None
    pins: list[Pin] = field(default_factory=list)
    # What the lock also holds, and its tool leaves out by default.
    left_out: list[str] = field(default_factory=list)


class File(NamedTuple):
    name: str
    url: str | None
    digest: str | None
    size: int | None = None


def _file_at(url: str, digest: str | None, size: object = None) -> File:
    name = unquote(urlsplit(url).path.rpartition("/")[2])
    return File(name, url, digest, None if size is None else int(str(size)))


def _is_member(package: Table) -> bool:
    return bool({"editable", "virtual"} & package["source"].keys())


class _Reader:
    def __init__(self, path: str, document: Table, platform: Platform, python: str | None) -> None:
        self.folder = Path(path).resolve().parent
        self.document = document
        bounds = document.get("requires-python") or document.get("metadata", {}).get(
            "python-versions"
        )
        allowed = [f"3.{minor}" for minor in PYTHON_MINORS if _admits(bounds or "", f"3.{minor}")]
        self.lock = Lock(python or self._usual_python(allowed, platform.python), str(self.folder))
        self.lock.oldest_python = allowed[0] if allowed and bounds and bounds != "*" else None
        self.platform = replace(platform, python=self.lock.python)

    def _usual_python(self, allowed: list[str], running: str) -> str:
        """The project's own, else this one, else the oldest that the lock allows."""
        pinned = self.folder / ".python-version"
        stated = pinned.read_text(encoding="utf-8-sig") if pinned.is_file() else ""
        candidates = [*re.findall(r"3\.\d+", stated)[:1], running, *allowed]
        return next((python for python in candidates if python in allowed), running)

    def _project(self) -> Table:
        path = self.folder / "pyproject.toml"
        return tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.is_file() else {}

    def _location(self, file: Table) -> str:
        return str(file.get("url") or (self.folder / file["path"]).as_uri())

    def _add(
        self, package: Table, files: Iterable[File], index: str | None, is_direct: bool
    ) -> None:
        name = checked_name(package["name"])
        version = str(Version(package["version"])) if "version" in package else None
        by_name = {file.name: file for file in files}
        best = by_name.get((version and self.platform.best_wheel(by_name)) or "")
        if not best:
            # It would be built from source, and no wheel's record speaks for that.
            self.lock.pins.append(Pin(name, version, is_direct=True))
            return
        is_pure = best.name.endswith("-any.whl") and (best.size or 0) <= LARGEST_PURE_WHEEL
        sha256 = best.digest and best.digest.removeprefix("sha256:")
        self.lock.pins.append(Pin(name, version, best.url, sha256, index, None, is_direct, is_pure))

    def _uv_start(self) -> list[Table]:
        """The project at the root with its default groups; without one, every member of the workspace."""
        members = list(filter(_is_member, self.document["package"]))
        roots = [member for member in members if "." in member["source"].values()]
        wanted = self._project().get("tool", {}).get("uv", {}).get("default-groups", ["dev"])
        manifest = self.document.get("manifest", {})
        due: list[Table] = [{key: m[key] for key in ("name", "source")} for m in roots or members]
        due += manifest.get("requirements", [])
        groups = [member.get("dev-dependencies", {}) for member in roots or members]
        for name, needs in (
            item
            for table in [*groups, manifest.get("dependency-groups", {})]
            for item in table.items()
        ):
            if wanted == "all" or name in map(canonicalize_name, wanted):
                due += needs
            else:
                self.lock.left_out.append(name)
        self.lock.left_out += [
            extra for m in roots or members for extra in m.get("optional-dependencies", {})
        ]
        return due

    def _uv_closure(self) -> Iterator[Table]:
        by_name: dict[str, list[Table]] = {}
        for package in self.document["package"]:
            by_name.setdefault(package["name"], []).append(package)
        due = self._uv_start()
        seen: set[tuple[int, str]] = set()
        while due:
            need = due.pop()
            if not self.platform.holds(need.get("marker")):
                continue
            for package in by_name[need["name"]]:
                if any(
                    package.get(key) != need[key] for key in ("version", "source") if key in need
                ):
                    continue
                for extra in ("", *need.get("extra", []), *need.get("extras", [])):
                    if (id(package), extra) in seen:
                        continue
                    seen.add((id(package), extra))
                    if extra:
                        due += package.get("optional-dependencies", {}).get(extra, [])
                    else:
                        due += package.get("dependencies", [])
                        yield package

    def read_uv(self) -> None:
        self.lock.tool = "uv"
        installed = list(self._uv_closure())
        for package in installed:
            source = package["source"]
            files = [
                _file_at(self._uv_location(source, wheel), wheel.get("hash"), wheel.get("size"))
                for wheel in package.get("wheels", [])
            ]
            if not _is_member(package):
                self._add(package, files, source.get("registry"), "registry" not in source)
        members = filter(_is_member, self.document["package"])
        self.lock.left_out += [member["name"] for member in members if member not in installed]

    def _uv_location(self, source: Table, wheel: Table) -> str:
        if "path" in wheel:
            return self._location({"path": Path(source["registry"], wheel["path"])})
        return self._location(wheel if "url" in wheel else source)

    def read_pylock(self) -> None:
        groups = frozenset(self.document.get("default-groups", []))
        others = [*self.document.get("extras", []), *self.document.get("dependency-groups", [])]
        self.lock.left_out = [group for group in others if group not in groups]
        for package in self.document["packages"]:
            is_own = package.get("directory", {}).get("editable", False)
            if is_own or not self.platform.holds(package.get("marker"), groups):
                continue
            listed = [package["archive"]] if "archive" in package else package.get("wheels", [])
            files = [
                _file_at(self._location(f), f["hashes"].get("sha256"), f.get("size"))
                for f in listed
            ]
            self._add(package, files, package.get("index"), "archive" in package)

    def _poetry_takes(self, package: Table, optional_groups: set[str]) -> bool:
        markers = package.get("markers")
        groups = [
            group for group in package.get("groups", ["main"]) if group not in optional_groups
        ]
        # Before its groups had markers of their own, an extra's package was only called optional.
        if package.get("develop") or (package.get("optional") and not markers):
            return False
        return any(
            self.platform.holds(markers.get(g) if isinstance(markers, dict) else markers)
            for g in groups
        )

    def read_poetry(self) -> None:
        self.lock.tool = "poetry"
        groups = self._project().get("tool", {}).get("poetry", {}).get("group", {})
        optional = {
            canonicalize_name(name) for name, group in groups.items() if group.get("optional")
        }
        self.lock.left_out = [*self.document.get("extras", {}), *sorted(optional)]
        for package in self.document["package"]:
            if not self._poetry_takes(package, {*optional}):
                continue
            source = package.get("source", {"type": "legacy"})
            # Poetry names the index, and not the files' addresses.
            is_direct = source["type"] != "legacy"
            place = (
                self._location({"url" if source["type"] == "url" else "path": source["url"]})
                if is_direct
                else None
            )
            files = [File(file["file"], place, file["hash"]) for file in package["files"]]
            self._add(package, files, None if is_direct else source.get("url"), is_direct)

    def _pixi_entries(self) -> list[Table]:
        """From version 7 on, a platform has a name of its own, and says which subdir it is."""
        subdir = self.platform.conda_subdir
        named = [
            p["name"]
            for p in self.document.get("platforms", [])
            if p.get("subdir", p["name"]) == subdir
        ]
        by_platform = self.document["environments"]["default"]["packages"]
        entries: list[Table] | None = next(
            (by_platform[n] for n in (*named, subdir) if n in by_platform), None
        )
        if entries is None:
            raise ValueError(f"its default environment has nothing for {subdir}")
        return entries

    def read_pixi(self) -> None:
        def location(entry: Table) -> str:
            return str(
                next(
                    entry[key]
                    for key in ("conda", "conda_source", "pypi", "url", "path")
                    if key in entry
                )
            )

        self.lock.tool = "pixi"
        packages = {location(package): package for package in self.document["packages"]}
        self.lock.left_out = [name for name in self.document["environments"] if name != "default"]
        for url in map(location, self._pixi_entries()):
            package = packages[url]
            file = _file_at(url, package.get("sha256"), package.get("size"))
            if file.name.endswith((".conda", ".tar.bz2")):
                name, version, build = (
                    file.name.removesuffix(".conda").removesuffix(".tar.bz2").rsplit("-", 2)
                )
                self.lock.pins.append(Pin(name, version, url, file.digest, conda_build=build))
                if name == "python":
                    self.lock.python = ".".join(version.split(".")[:2])
            elif package.get("editable") or url.rpartition(" ")[2] in (".", "./"):
                continue
            elif file.name.endswith(".whl") and "://" in url:
                version, is_pure = str(package["version"]), file.name.endswith("-any.whl")
                self.lock.pins.append(
                    Pin(checked_name(package["name"]), version, url, file.digest, is_pure=is_pure)
                )
            else:
                self.lock.pins.append(
                    Pin(package.get("name") or url.partition("[")[0], None, is_direct=True)
                )


def _admits(bounds: str, python: str) -> bool:
    """Poetry also has "^3.10", "~3.10", "*" and "||"."""
    for part in ("" if bounds == "*" else bounds).split("||"):
        part = re.sub(r"~(3\.\d+)[.\d]*", r"==\1.*", part.replace("^", ">="))
        part = re.sub(r"^\s*(?=\d)", "==", part)
        named = re.findall(rf"{re.escape(python)}\.\d+", part)
        if any(
            version in SpecifierSet(part) for version in (f"{python}.0", f"{python}.99", *named)
        ):
            return True
    return False


def _load_yaml(text: str) -> Table:
    import yaml

    try:
        # It takes every value as text, so version 1.10 does not become 1.1.
        document: Table = yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    except yaml.YAMLError as error:
        raise ValueError(" ".join(str(error).split())) from error
    return document


def _kind_of(document: Table) -> Callable[[_Reader], None]:
    if "lock-version" in document:
        return _Reader.read_pylock
    if "metadata" in document:
        return _Reader.read_poetry
    return _Reader.read_pixi if "packages" in document else _Reader.read_uv


def read(path: str, text: str, platform: Platform, python: str | None) -> Lock:
    try:
        is_toml = re.search(r"(?m)^\[\[package", text)
        document = tomllib.loads(text) if is_toml else _load_yaml(text)
        reader = _Reader(path, document, platform, python)
        _kind_of(document)(reader)
    except KeyError as error:
        raise ReadError(f"the lock file is damaged: it lacks {error}") from error
    except (ValueError, TypeError, AttributeError, RecursionError, StopIteration, OSError) as error:
        problem = re.sub(r"(?<=://)[^/\s]*@", "", str(error))
        raise ReadError(f"the lock file cannot be read: {problem}") from error
    if not reader.lock.pins:
        raise ReadError("the lock file installs nothing by default on this platform")
    return reader.lock
