"""From a lock file to the pins that its installer would install by default on one platform."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from ._request import ReadError
from ._wheels import Download, Platform, checked_name

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

LARGEST_LOCK = 16 << 20
PYTHON_MINORS = range(7, 20)

Table = Mapping[str, Any]


@dataclass(frozen=True)
class Pin:
    name: str
    version: str | None
    download: Download | None
    # Such a file is not the index's own of that version, so only its own record speaks for it.
    is_direct: bool = False
    conda_build: str | None = None

    def line(self, has_record: bool) -> str:
        if self.conda_build:
            return f"{self.name}={self.version}={self.conda_build}"
        if self.download is None or (self.is_direct and not has_record):
            return f"{self.name} @ elsewhere"
        return f"{self.name}=={self.version}"


@dataclass
class Lock:
    python: str
    installer: str = "pip"
    pins: list[Pin] = field(default_factory=list)
    # What the lock also holds, and its installer leaves out by default.
    left_out: list[str] = field(default_factory=list)


def _filename(location: str) -> str:
    return unquote(urlsplit(location).path.rpartition("/")[2])


def _sha256(digest: str | None) -> str | None:
    return digest.removeprefix("sha256:") if digest and digest.startswith("sha256:") else None


class _Reader:
    def __init__(self, path: Path, document: Table, platform: Platform, python: str | None) -> None:
        self.folder = path.resolve().parent
        self.document = document
        allowed = document.get("requires-python") or ""
        self.lock = Lock(python or self._usual_python(allowed, platform.python))
        self.platform = Platform(self.lock.python, platform.machine)

    def _usual_python(self, allowed: str, running: str) -> str:
        """The project's own, else this one, else the oldest that the lock allows."""
        pinned = self.folder / ".python-version"
        stated = pinned.read_text(encoding="utf-8-sig").strip() if pinned.is_file() else ""
        candidates = [".".join(stated.split(".")[:2])] if stated.startswith("3.") else []
        candidates += [running, *(f"3.{minor}" for minor in PYTHON_MINORS)]
        return next((c for c in candidates if f"{c}.99" in SpecifierSet(allowed)), running)

    def _location(self, file: Table) -> str:
        return str(file.get("url") or (self.folder / file["path"]).as_uri())

    def _add(self, package: Table, files: Mapping[str, Download], is_direct: bool = False) -> None:
        name = checked_name(package["name"])
        version = str(Version(package["version"])) if "version" in package else None
        best = self.platform.best_wheel(files) if version else None
        self.lock.pins.append(Pin(name, version, files[best] if best else None, is_direct))

    def _add_located(
        self, package: Table, files: Iterable[tuple[str, str | None]], is_direct: bool
    ) -> None:
        label = f"{package['name']} {package.get('version', '')}"
        downloads = {_filename(url): Download(label, url, sha256) for url, sha256 in files}
        self._add(package, downloads, is_direct)

    def _uv_closure(self, members: list[Table]) -> Iterator[Table]:
        by_name: dict[str, list[Table]] = {}
        for package in self.document["package"]:
            by_name.setdefault(package["name"], []).append(package)
        due = [{key: member[key] for key in ("name", "source")} for member in members]
        due += [need for m in members for need in m.get("dev-dependencies", {}).get("dev", [])]
        due += self.document.get("manifest", {}).get("requirements", [])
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
        packages = self.document["package"]
        members = [p for p in packages if {"editable", "virtual"} & p["source"].keys()]
        self.lock.installer = "uv"
        for package in self._uv_closure(members):
            source = package["source"]
            if {"editable", "virtual"} & source.keys():
                groups = [
                    *package.get("optional-dependencies", {}),
                    *package.get("dev-dependencies", {}),
                ]
                self.lock.left_out += [group for group in groups if group != "dev"]
                continue
            files = [
                (self._uv_location(source, w), _sha256(w.get("hash")))
                for w in package.get("wheels", [])
            ]
            self._add_located(package, files, is_direct="registry" not in source)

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
            files = [package["archive"]] if "archive" in package else package.get("wheels", [])
            located = [(self._location(file), file["hashes"].get("sha256")) for file in files]
            self._add_located(package, located, is_direct="archive" in package)

    def read_poetry(self) -> None:
        self.lock.left_out = list(self.document.get("extras", {}))
        for package in self.document["package"]:
            markers = package.get("markers")
            if isinstance(markers, dict):
                markers = [markers.get(group) for group in package["groups"]]
            if package.get("optional") or package.get("develop"):
                continue
            if not any(
                map(self.platform.holds, markers if isinstance(markers, list) else [markers])
            ):
                continue
            source = package.get("source", {"type": "legacy"})
            hashes = {file["file"]: _sha256(file["hash"]) for file in package["files"]}
            if source["type"] != "legacy":
                place = {"url" if source["type"] == "url" else "path": source["url"]}
                self._add_located(
                    package, [(self._location(place), h) for h in hashes.values()], True
                )
                continue
            # Poetry names the index, and not the files' addresses.
            index = (f"--index-url={source['url']}",) if "url" in source else ()
            label, pin = (
                f"{package['name']} {package['version']}",
                f"{package['name']}=={package['version']}",
            )
            self._add(package, {name: Download(label, pin, h, index) for name, h in hashes.items()})

    def read_pixi(self) -> None:
        def location(entry: Table) -> str:
            return str(entry.get("conda") or entry.get("pypi") or entry.get("url") or entry["path"])

        environments = self.document["environments"]
        subdir = "linux-64" if self.platform.machine == "x86_64" else "linux-aarch64"
        if subdir not in environments["default"]["packages"]:
            raise ValueError(f"its default environment has nothing for {subdir}")
        packages = {location(package): package for package in self.document["packages"]}
        self.lock.left_out = [name for name in environments if name != "default"]
        for url in map(location, environments["default"]["packages"][subdir]):
            package, filename = packages[url], _filename(url)
            if filename.endswith((".conda", ".tar.bz2")):
                stem = filename.removesuffix(".conda").removesuffix(".tar.bz2")
                name, version, build = stem.rsplit("-", 2)
                download = Download(f"{name} {version}", url, package.get("sha256"))
                self.lock.pins.append(Pin(name, version, download, conda_build=build))
                if name == "python":
                    self.lock.python = ".".join(version.split(".")[:2])
            elif not package.get("editable") and url not in (".", "./"):
                name, version = (
                    checked_name(package["name"]),
                    str(package["version"]),
                )
                download = Download(f"{name} {version}", url, package.get("sha256"))
                is_wheel = filename.endswith(".whl") and "://" in url
                self.lock.pins.append(Pin(name, version, download if is_wheel else None))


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


def read(path: Path, is_toml: bool, platform: Platform, python: str | None) -> Lock:
    try:
        if path.stat().st_size > LARGEST_LOCK:
            raise ValueError("it is larger than the limit of 16 MiB")
        data = path.read_bytes()
        text = data.decode(json.detect_encoding(data))
        document = tomllib.loads(text) if is_toml else _load_yaml(text)
        reader = _Reader(path, document, platform, python)
        _kind_of(document)(reader)
    except KeyError as error:
        raise ReadError(f"{path}: the lock file is damaged: it lacks {error}") from error
    except (ValueError, TypeError, AttributeError, RecursionError, OSError) as error:
        raise ReadError(f"{path}: the lock file cannot be read: {error}") from error
    if not reader.lock.pins:
        raise ReadError(f"{path}: the lock file installs nothing by default on this platform")
    return reader.lock
