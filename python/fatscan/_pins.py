"""What the tool needs for lock files and --fetch, as more of its own options: --pins and --catalog.

The tool alone decides which pins lack a record. It is asked, those are fetched, and it is asked again.
"""

from __future__ import annotations

import json
import re
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from . import _cache, _locks
from ._request import PROGRAM, ReadError, lock_syntax
from ._wheels import Download, Platform, checked_name

if TYPE_CHECKING:
    from ._fetch import Fetcher

# The options that tell which platform, Python and records are meant.
CONTEXT = ("on", "machine", "cpu", "python", "catalog")
RUNNING_PYTHON = f"3.{sys.version_info.minor}"
# Of a package that the catalog lacks, "versions" fetches so many minor releases.
MOST_NEW_RELEASES = 6
LARGEST_LIST = 16 << 20

Package = Mapping[str, Any]


def _platform_of(package: Package) -> Platform:
    """An unread pin's tag says which file it stands for: "cp312-none-linux_x86_64"."""
    interpreter, _, system = package["tags"][0].split("-")
    python = f"3.{interpreter[3:]}" if interpreter[3:] else RUNNING_PYTHON
    return Platform(python, "aarch64" if "aarch64" in system else "x86_64", system == "win_amd64")


def _text_of(path: str) -> str:
    with open(path, "rb") as file:
        data = file.read(LARGEST_LIST)
    return data.decode(json.detect_encoding(data), errors="replace")


class Preparation:
    def __init__(
        self,
        context: Mapping[str, Sequence[str]],
        scratch: Path,
        warn: Callable[[str], None],
        fetcher: Fetcher | None,
    ) -> None:
        self._context = [f"--{name}={value}" for name in CONTEXT for value in context.get(name, [])]
        self._python = next(reversed(context.get("python", [])), None)
        self._scratch, self._warn, self._fetcher = scratch, warn, fetcher
        self._records: dict[Download, Path] = {}
        self._tried: set[Download] = set()
        self.pins: list[str] = []

    @property
    def catalogs(self) -> list[str]:
        return [str(record) for record in dict.fromkeys(self._records.values())]

    def _write(self, lines: Sequence[str]) -> str:
        path = self._scratch / f"pins-{len(list(self._scratch.iterdir()))}"
        path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return str(path)

    def _ask(self, *arguments: str) -> Mapping[str, Any]:
        """What is wrong with the options or the input is left for the real run to report."""
        catalogs = [f"--catalog={catalog}" for catalog in self.catalogs]
        command = [str(PROGRAM), *self._context, *catalogs, "--json", *arguments]
        ran = subprocess.run(command, capture_output=True, check=False, close_fds=False)
        document: Mapping[str, Any] = json.loads(ran.stdout or "{}")
        return document

    def _installed(self, path: str, python: str | None = None) -> list[Package]:
        document = self._ask(*([f"--python={python}"] if python else []), "--", path)
        return list(document.get("installed_packages", []))

    def _usual_platform(self) -> Platform:
        installed = self._installed(self._write(["any-package==0"]))
        return _platform_of(installed[0]) if installed else Platform(RUNNING_PYTHON, "x86_64")

    def _fetch(self, downloads: Sequence[Download], platform: Platform, listed: str = "") -> bool:
        new = [download for download in dict.fromkeys(downloads) if download not in self._tried]
        self._tried.update(new)
        if self._fetcher and new:
            self._records |= self._fetcher.fetch(new, platform, lambda h: not listed or h in listed)
        return bool(new)

    def _needs_whole_torch(self) -> bool:
        """A built-in record of torch can speak only of the extensions that are built in too."""
        return any(b'"libc10.so"' in record.read_bytes() for record in self._records.values())

    def _fetch_for_list(self, path: str, platform: Platform | None = None) -> None:
        text = _text_of(path)
        hashes = " ".join(re.findall(r"--hash[= ]sha256:(\w+)", text))
        found = re.findall(
            r"(?m)^\s*(--index-url|--extra-index-url|--find-links)[= ]\s*(\S+)", text
        )
        indexes = tuple(f"{option}={value}" for option, value in found)
        while True:
            installed = self._installed(path)
            unread = [p for p in installed if p.get("unread") and p["format"] == "wheel"]
            platform = _platform_of(unread[0]) if unread else platform
            if platform and self._needs_whole_torch():
                unread += [p for p in installed if p["name"] == "torch"]
            wanted = [f"{p['name']}=={p['version']}" for p in unread if p["version"]]
            for text in (text for package in unread for text in package["constrains"]):
                wanted.append(f"{Requirement(text).name}{Requirement(text).specifier}")
            downloads = [Download(pin.replace("==", " "), pin, None, indexes) for pin in wanted]
            if not platform or not self._fetch(downloads, platform, hashes):
                return

    def _write_lock(self, lock: _locks.Lock) -> str:
        lines = [pin.line(pin.download in self._records) for pin in lock.pins]
        return self._write(
            [f"# autogenerated by {lock.installer}", f"Python version: {lock.python}", *lines]
        )

    def _add_lock(self, path: str, is_toml: bool) -> None:
        usual = self._usual_platform()
        lock = _locks.read(Path(path), is_toml, usual, self._python)
        platform = Platform(lock.python, usual.machine)
        downloads = {canonicalize_name(pin.name): pin.download for pin in lock.pins if pin.download}
        self._records |= {d: r for d in downloads.values() if (r := _cache.find(d, platform))}
        if lock.left_out:
            self._warn(
                f"{path}: judged as it is installed by default, without {', '.join(lock.left_out)}"
            )
        if self._fetcher and not all(download in self._records for download in downloads.values()):
            installed = self._installed(self._write_lock(lock))
            names = [canonicalize_name(p["name"]) for p in installed if p.get("unread")]
            self._fetch([downloads[name] for name in names if name in downloads], platform)
            torch = downloads.get(canonicalize_name("torch"))
            if torch and self._needs_whole_torch():
                self._fetch([torch], platform)
        self.pins.append(f"{path}={self._write_lock(lock)}")

    def add_path(self, path: str) -> None:
        if syntax := lock_syntax(path):
            self._add_lock(path, syntax == "toml")
        elif self._fetcher and Path(path).is_file() and Path(path).stat().st_size <= LARGEST_LIST:
            self._fetch_for_list(path)

    def add_releases(self, name: str) -> None:
        """The last patch of each minor release that is newer than the catalog's newest."""
        from ._fetch import NotFetched, versions_of

        sets = self._ask("versions", "--on=8.0", "--", name).get("sets")
        newest = Version(sets[0]["releases"][0]["version"] if sets else "0")
        platform = self._usual_platform()
        try:
            offered = sorted(map(Version, versions_of(checked_name(name), platform)))
        except (NotFetched, ValueError) as error:
            raise ReadError(f"{name}: {error}") from error
        minors = {version.release[:2]: version for version in offered if version > newest}
        for version in list(minors.values())[-MOST_NEW_RELEASES:]:
            self._fetch_for_list(self._write([f"{name}=={version}"]), platform)
