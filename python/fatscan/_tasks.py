"""The tool's requests about pins: to read a lock, to find or fetch records, and to list releases."""

from __future__ import annotations

import dataclasses
import os
import sys
from collections.abc import Mapping
from typing import Any

from . import _cache, _locks
from ._request import ReadError
from ._wheels import Download, Platform, checked_name

RUNNING_PYTHON = f"3.{sys.version_info.minor}"
CONDA_HOST = "https://conda.anaconda.org"
# The defaults channel has terms of its own, and a list that names no channel may mean it.
UNFETCHED_CHANNELS = (None, "defaults", "pkgs/main", "main", "<unknown>")

Json = dict[str, Any]


def _platform_of(request: Mapping[str, Any]) -> Platform:
    glibc = int(request["glibc"].split(".")[1]) if request["glibc"] else None
    return Platform(
        request["python"] or RUNNING_PYTHON, request["machine"], request["is_windows"], glibc
    )


def _read_lock(request: Mapping[str, Any]) -> Json:
    lock = _locks.read(request["path"], request["text"], _platform_of(request), request["python"])
    left_out = ", ".join(dict.fromkeys(lock.left_out))
    warning = f"{request['path']}: judged as it is installed by default, without {left_out}"
    return {**dataclasses.asdict(lock), "warnings": [warning] if left_out else []}


def _conda_addresses(pin: Mapping[str, Any], platform: Platform) -> tuple[str, ...]:
    channel = pin["index"]
    if "://" not in channel:
        channel = f"{os.environ.get('CONDA_CHANNEL_ALIAS', CONDA_HOST)}/{channel}"
    stem = f"{pin['name']}-{pin['version']}-{pin['conda_build']}"
    subdirs = (platform.conda_subdir, "noarch")
    return tuple(
        f"{channel}/{subdir}/{stem}{end}" for end in (".conda", ".tar.bz2") for subdir in subdirs
    )


def _download_of(pin: Mapping[str, Any], options: list[str], platform: Platform) -> Download | None:
    """None where nothing says what file to ask for."""
    label, hashes = f"{pin['name']} {pin['version'] or ''}".strip(), tuple(pin["hashes"])
    if pin["url"]:
        return Download(label, (pin["url"],), hashes)
    if pin["conda_build"]:
        is_known = pin["index"] not in UNFETCHED_CHANNELS
        return Download(label, _conda_addresses(pin, platform), hashes) if is_known else None
    if pin["is_direct"] or (not pin["version"] and pin["specifiers"] is None):
        return None
    try:
        name = checked_name(pin["name"])
    except ValueError:
        return None
    source = f"{name}=={pin['version']}" if pin["version"] else f"{name}{pin['specifiers']}"
    return Download(
        label,
        (source,),
        hashes,
        (f"--index-url={pin['index']}",) if pin["index"] else tuple(options),
    )


def _fetch(request: Mapping[str, Any]) -> Json:
    platform = _platform_of(request)
    downloads = [_download_of(pin, request["index_options"], platform) for pin in request["wanted"]]
    records = {d: record for d in downloads if d and (record := _cache.find(d, platform))}
    due = [
        download for download in dict.fromkeys(downloads) if download and download not in records
    ]
    warnings: list[str] = []
    if due and request["may_download"]:
        from ._fetch import Fetcher

        records |= Fetcher(warnings.append, not request["is_quiet"]).fetch(due, platform)
    return {
        "records": [str(records[d]) if d in records else None for d in downloads],
        "warnings": warnings,
    }


def _list_releases(request: Mapping[str, Any]) -> Json:
    from ._fetch import NotFetched, versions_of

    try:
        return {"versions": versions_of(checked_name(request["name"]), _platform_of(request))}
    except (NotFetched, ValueError) as error:
        raise ReadError(str(error)) from error


def answer(request: Mapping[str, Any]) -> Json:
    return {"lock": _read_lock, "fetch": _fetch, "releases": _list_releases}[request["task"]](
        request
    )
