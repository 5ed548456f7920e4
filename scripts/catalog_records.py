"""Whole records of package files. Each is kept in the corpus folder, and no package file is."""

from __future__ import annotations

import hashlib
import json
import os
import subprocess
import sys
import tempfile
import urllib.request
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

CACHE_HOME = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
CORPUS = Path(os.environ.get("FATSCAN_CORPUS", CACHE_HOME / "fatscan-corpus"))
RECORDS = CORPUS / "records"
FATSCAN = os.environ.get("FATSCAN", str(Path(__file__).resolve().parent.parent / "build/fatscan"))
# Enough to tell a release's files from any other.
HASH_DIGITS = 16

Record = dict[str, Any]
Key = TypeVar("Key")


def make_record(filename: str, url: str, sha256: str) -> str:
    """Empty for a file that cannot be read whole."""
    digest = hashlib.sha256()
    with tempfile.TemporaryDirectory(dir=RECORDS) as folder:
        path = Path(folder, filename)
        with urllib.request.urlopen(url, timeout=300) as reply, path.open("wb") as out:
            while block := reply.read(1 << 20):
                digest.update(block)
                out.write(block)
        if digest.hexdigest() != sha256:
            raise OSError("it does not have the index's hash")
        ran = subprocess.run(
            [FATSCAN, "catalog", path], stdout=subprocess.PIPE, text=True, check=False
        )
    return "" if ran.returncode else ran.stdout.splitlines()[1]


def whole_record(filename: str, url: str, sha256: str) -> Record | None:
    kept = RECORDS / f"{filename}.json"
    try:
        if not kept.exists():
            print(filename, file=sys.stderr)
            kept.with_suffix(".part").write_text(make_record(filename, url, sha256))
            kept.with_suffix(".part").rename(kept)
    except OSError as error:
        print(f"{filename} is left out: {error}", file=sys.stderr)
        return None
    record: Record | None = json.loads(kept.read_text() or "null")
    return record


def whole_records(files: Mapping[Key, tuple[str, str, str]]) -> dict[Key, Record]:
    """Each file is a name, an address and a hash."""
    RECORDS.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(3) as pool:
        records = pool.map(lambda file: whole_record(*file), files.values())
        return {key: record for key, record in zip(files, records) if record}
