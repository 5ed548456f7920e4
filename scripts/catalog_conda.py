"""Which of conda-forge's packages the built-in catalog has, and their records."""

from __future__ import annotations

import json
import os
import re
import subprocess
import urllib.request
from collections.abc import Iterable
from typing import Any

from catalog_records import HASH_DIGITS, Record, whole_records

PACKAGES = """pytorch libtorch torchvision cupy cupy-core openmm libxgboost py-xgboost xgboost faiss libfaiss
llama.cpp""".split()
CHANNEL = os.environ.get("CONDA_CHANNEL_ALIAS", "https://conda.anaconda.org") + "/conda-forge"
FIRST_MILLISECOND = 1_690_000_000_000
OF_CUDA = re.compile(
    "cuda-|cudatoolkit|cudnn|libcu(?!rl|ps)|libnv|nccl|libmagma|cutensor|cusparselt"
)

Entry = dict[str, Any]


def channel_entries() -> dict[str, list[Entry]]:
    by_name: dict[str, list[Entry]] = {}
    for subdir in ("linux-64", "noarch"):
        with urllib.request.urlopen(f"{CHANNEL}/{subdir}/repodata.json.zst", timeout=300) as reply:
            index = json.loads(subprocess.check_output(["zstd", "-d"], input=reply.read()))
        for filename, entry in {**index["packages"], **index["packages.conda"]}.items():
            located = {**entry, "filename": filename, "url": f"{CHANNEL}/{subdir}/{filename}"}
            by_name.setdefault(entry["name"], []).append(located)
    return by_name


def dependencies(entry: Entry) -> set[str]:
    return {re.split(r"[ =<>\[]", text)[0] for text in entry.get("depends", [])}


def python_of(entry: Entry) -> str | None:
    found = re.search(r"python_abi (3\.\d+)\.\* \*_cp\d+(t?)", " ".join(entry.get("depends", [])))
    return found and found[1] + found[2]


def cuda_of(entry: Entry) -> str:
    return ",".join(
        sorted(
            text for text in entry.get("depends", []) if re.match("cuda-version|cudatoolkit", text)
        )
    )


def groups(entries: Iterable[Entry]) -> list[list[Entry]]:
    """The builds that differ only in their Python."""
    found: dict[object, list[Entry]] = {}
    for entry in entries:
        kind = re.sub(r"py3\d+|np\d+|h[0-9a-f]{7}", "", entry["build"])
        if not (python_of(entry) or "").endswith("t"):
            key = (
                entry["name"],
                entry["version"],
                kind,
                cuda_of(entry),
                python_of(entry) or entry["build"],
            )
            found.setdefault(key[:4] if python_of(entry) else key, []).append(entry)
    return list(found.values())


def records_of(all_groups: list[list[Entry]]) -> list[Record]:
    picks = [
        max(group, key=lambda e: (python_of(e) == "3.12", e.get("timestamp", 0)))
        for group in all_groups
    ]
    records = whole_records(
        {i: (e["filename"], e["url"], e["sha256"]) for i, e in enumerate(picks)}
    )
    for number, record in records.items():
        group = all_groups[number]
        record["build"] = picks[number]["build"]
        record["builds"] = sorted(entry["build"] for entry in group)
        record["pythons"] = sorted({python for entry in group if (python := python_of(entry))})
        record["hashes"] = sorted(entry["sha256"][:HASH_DIGITS] for entry in group)
        record["order"] = [cuda_of(picks[number]), picks[number].get("timestamp", 0)]
    return list(records.values())


def conda_records() -> list[Record]:
    """The CUDA builds, all of CUDA's packages that they lead to, and the newest of each other dependency."""
    by_name = channel_entries()
    chosen = [
        entry
        for name in PACKAGES
        for entry in by_name.get(name, [])
        if entry.get("timestamp", 0) >= FIRST_MILLISECOND and "cpu" not in entry["build"]
    ]
    names = set(PACKAGES)
    for entry in chosen:
        for name in sorted(dependencies(entry) - names):
            names.add(name)
            entries = by_name.get(name, [])
            recent = [
                e
                for e in entries
                if e.get("timestamp", 0) >= FIRST_MILLISECOND and OF_CUDA.match(name)
            ]
            chosen += recent or sorted(entries, key=lambda e: e.get("timestamp", 0))[-1:]
    return records_of(groups(chosen))
