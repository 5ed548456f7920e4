"""The records of fetched files, each under the hash of its file.

An entry appears by a rename, so an interrupted run, a full disk or a second run never shows half of one.
"""

from __future__ import annotations

import hashlib
import os
import re
import tempfile
from pathlib import Path

from ._library import version
from ._wheels import Download, Platform


def folder() -> Path:
    """Each release has its own, since a later one reads more from a file."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return home / "fatscan" / f"records-{version()}"


def _entries(download: Download, platform: Platform) -> list[Path]:
    """Of a release's hashes, only the installer knows which is meant. So several are known, as is an exact
    version without any, by the question that was asked. A range is asked anew."""
    if len(download.hashes) == 1:
        return [
            folder() / digest for digest in download.hashes if re.fullmatch("[0-9a-f]{64}", digest)
        ]
    if not re.fullmatch(r"[\w.-]+==[\w.+!]+|https?://.*", download.sources[0]):
        return []
    indexes = [os.environ.get(name) for name in ("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL")]
    question = repr((download.sources, download.hashes, download.index_options, indexes, platform))
    return [folder() / f"asked-{hashlib.sha256(question.encode()).hexdigest()}"]


def _is_whole(entry: Path) -> bool:
    """A head and one record, each with its newline."""
    try:
        data = entry.read_bytes()
    except OSError:
        return False
    return (
        data.startswith(b'{"schema"')
        and data.endswith(b"}\n")
        and data.count(b"\n") == 2
        and b"\0" not in data
    )


def find(download: Download, platform: Platform) -> Path | None:
    return next(filter(_is_whole, _entries(download, platform)), None)


def keep(download: Download, platform: Platform, sha256: str, record: bytes) -> Path:
    entry, alias = folder() / sha256, next(iter(_entries(download, platform)), None)
    with tempfile.TemporaryDirectory(dir=folder(), prefix="part-") as scratch:
        with open(Path(scratch, "record"), "wb") as file:
            file.write(record)
            file.flush()
            os.fsync(file.fileno())
        Path(scratch, "record").replace(entry)
        if alias and alias != entry:
            Path(scratch, "alias").symlink_to(sha256)
            Path(scratch, "alias").replace(alias)
    return entry
