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


def _entry(download: Download, platform: Platform) -> Path | None:
    """Without a hash, an exact version is known by the question that was asked. A range is asked anew."""
    if download.sha256:
        return folder() / download.sha256 if re.fullmatch("[0-9a-f]{64}", download.sha256) else None
    if not re.fullmatch(r"[\w.-]+==[\w.+!]+|\w+://.*", download.source):
        return None
    indexes = [os.environ.get(name) for name in ("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL")]
    question = repr((download.source, download.index_options, indexes, platform))
    return folder() / f"asked-{hashlib.sha256(question.encode()).hexdigest()}"


def find(download: Download, platform: Platform) -> Path | None:
    entry = _entry(download, platform)
    return entry if entry and entry.is_file() else None


def keep(download: Download, platform: Platform, sha256: str, record: bytes) -> Path:
    entry, alias = folder() / sha256, _entry(download, platform)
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
