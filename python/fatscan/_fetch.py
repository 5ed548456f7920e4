"""Downloads package files, makes their records, and drops the files. Nothing is built or run.

pip fetches the wheels, so indexes, credentials, proxies and certificates work as its user has set them.
"""

from __future__ import annotations

import hashlib
import http.client
import os
import re
import subprocess
import sys
import tempfile
import threading
import urllib.error
import urllib.request
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from . import _cache
from ._request import PROGRAM
from ._wheels import Download, Platform

AT_ONCE = 4
TIMEOUT_S = 60
PROGRESS_EVERY_S = 0.25


class NotFetched(Exception):
    pass


def _without_credentials(text: str) -> str:
    """They may stand before a host, in conda's /t/TOKEN/ or in a query."""
    return re.sub(r"(?<=://)[^/\s]*@|(?<=/)t/[\w-]+/|\?\S+", "", text)


def _run_program(
    command: Sequence[str | Path],
    is_stopped: threading.Event,
    folder: str | Path,
    variables: dict[str, str] | None = None,
) -> subprocess.CompletedProcess[bytes]:
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, cwd=folder, env=variables
    ) as process:
        try:
            while not is_stopped.is_set():
                with suppress(subprocess.TimeoutExpired):
                    output, errors = process.communicate(timeout=PROGRESS_EVERY_S)
                    return subprocess.CompletedProcess(command, process.returncode, output, errors)
        finally:
            process.kill()
    raise NotFetched("it was interrupted")


def _run_pip(
    arguments: Sequence[str], platform: Platform, scratch: str, is_stopped: threading.Event
) -> str:
    command = [sys.executable, "-m", "pip", *arguments]
    command += [
        "--only-binary=:all:",
        "--no-input",
        "--no-cache-dir",
        "--disable-pip-version-check",
    ]
    command += [f"--python-version={platform.python}", "--implementation=cp"]
    command += [f"--platform={name}" for name in platform.wheel_platforms]
    ran = _run_program(
        command, is_stopped, ".", {**os.environ, "TMPDIR": scratch, "PYTHONSAFEPATH": "1"}
    )
    if ran.returncode:
        raise NotFetched(
            _without_credentials(_why_pip_failed(ran.stderr.decode(errors="replace"), platform))
        )
    return ran.stdout.decode(errors="replace")


def _why_pip_failed(errors: str, platform: Platform) -> str:
    lines = [line.strip() for line in errors.splitlines() if line.strip()] or ["pip failed"]
    retries = [line for line in lines if "Retrying" in line]
    if "No matching distribution" in errors and not retries:
        return (
            f"the index offers no wheel of it for Python {platform.python} on {platform.machine},"
            " and fatscan builds nothing"
        )
    stated = [line.removeprefix("ERROR: ") for line in lines if line.startswith("ERROR: ")]
    return (retries[-1:] or stated or lines[-1:])[0]


def versions_of(name: str, platform: Platform) -> list[str]:
    """Those that have a wheel, and are neither yanked nor early; the newest first."""
    listing = _run_pip(
        ["index", "versions", name], platform, tempfile.gettempdir(), threading.Event()
    )
    return listing.partition("Available versions: ")[2].partition("\n")[0].split(", ")


def _download_conda(addresses: Sequence[str], folder: Path, is_stopped: threading.Event) -> Path:
    """From the first address that has it."""
    path = folder / urlsplit(addresses[0]).path.rpartition("/")[2]
    try:
        reply = urllib.request.urlopen(addresses[0], timeout=TIMEOUT_S)
    except urllib.error.HTTPError as error:
        if error.code != http.HTTPStatus.NOT_FOUND or not addresses[1:]:
            raise
        return _download_conda(addresses[1:], folder, is_stopped)
    with reply, open(path, "wb") as file:
        while not is_stopped.is_set() and (block := reply.read1(1 << 20)):
            file.write(block)
    return path


def _download(
    download: Download, platform: Platform, folder: Path, is_stopped: threading.Event
) -> Path:
    source = download.sources[0]
    filename = urlsplit(source).path.rpartition("/")[2]
    if filename.endswith((".conda", ".tar.bz2")):
        return _download_conda(download.sources, folder, is_stopped)
    arguments = ["download", "--no-deps", "--ignore-requires-python", f"--dest={folder / 'wheel'}"]
    # pip would build what an address leads to, whatever --only-binary says.
    if "/" in source and not filename.endswith(".whl"):
        raise NotFetched("it is no wheel, and fatscan builds nothing")
    _run_pip([*arguments, *download.index_options, source], platform, str(folder), is_stopped)
    return next((folder / "wheel").iterdir())


def _sha256_of(path: Path) -> str:
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def _size_of(folder: str) -> int:
    size = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                size += os.path.getsize(os.path.join(parent, name))
    return size


class Fetcher:
    def __init__(self, warn: Callable[[str], None], shows_progress: bool) -> None:
        self._warn = warn
        self._shows_progress = shows_progress
        self._is_stopped = threading.Event()

    def _fetch(self, download: Download, platform: Platform, scratch: str) -> Path:
        if self._is_stopped.is_set():
            raise NotFetched("it was interrupted")
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            path = _download(download, platform, Path(folder), self._is_stopped)
            sha256 = _sha256_of(path)
            if download.hashes and sha256 not in download.hashes:
                raise NotFetched("the file does not have the hash that it is pinned to")
            ran = _run_program(
                [PROGRAM, "catalog", f"./{path.name}"], self._is_stopped, path.parent
            )
        if ran.returncode:
            problem = ran.stderr.decode(errors="replace").partition("\n")[0]
            raise NotFetched(problem.removeprefix("fatscan: "))
        return _cache.keep(download, platform, sha256, ran.stdout)

    def _show(self, line: str) -> None:
        if self._shows_progress and sys.stderr.isatty():
            print(f"\r\033[K{line}", end="", file=sys.stderr, flush=True)

    def fetch(self, due: Sequence[Download], platform: Platform) -> dict[Download, Path]:
        """The records of those that could be had. Each of the others is warned of."""
        records = {}
        if self._shows_progress and not sys.stderr.isatty():
            more = f" and {len(due) - 1} more" if due[1:] else ""
            print(f"fatscan: fetching {ascii(due[0].label)[1:-1]}{more}", file=sys.stderr)
        _cache.folder().mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(dir=_cache.folder(), prefix="part-")
        with scratch, ThreadPoolExecutor(AT_ONCE) as pool:
            jobs = {pool.submit(self._fetch, d, platform, scratch.name): d for d in due}
            try:
                while waiting := wait(jobs, PROGRESS_EVERY_S).not_done:
                    first = next(jobs[job].label for job in jobs if job in waiting)
                    count, size = len(jobs) - len(waiting), _size_of(scratch.name) // 10**6
                    self._show(
                        f"fetching {first[:40]!a}: {count} of {len(jobs)} done, {size} MB at hand"
                    )
            except BaseException:
                self._is_stopped.set()
                raise
            finally:
                self._show("")
        for job, download in jobs.items():
            try:
                records[download] = job.result()
            except (NotFetched, OSError, ValueError, http.client.HTTPException) as error:
                self._warn(_without_credentials(f"{download.label} was not fetched: {error}"))
        return records
