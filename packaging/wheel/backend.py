"""A PEP 517 backend that runs make, and packs the tool and its manual as a wheel."""

from __future__ import annotations

import base64
import hashlib
import os
import re
import subprocess
import sysconfig
import tempfile
import zipfile
from pathlib import Path

SUMMARY = "Predict which GPUs and drivers will load a CUDA binary"


def _version() -> str:
    header = Path("include/fatscan.h").read_text(encoding="utf-8")
    return header.split('#define FATSCAN_VERSION "')[1].split('"')[0]


def _metadata() -> str:
    readme = Path("README.md").read_text(encoding="utf-8")
    return (
        f"Metadata-Version: 2.1\nName: fatscan\nVersion: {_version()}\nSummary: {SUMMARY}\n"
        f"Description-Content-Type: text/markdown\n\n{readme}"
    )


def _build_tool() -> bytes:
    with tempfile.TemporaryDirectory() as build:
        jobs = f"-j{os.cpu_count() or 1}"
        subprocess.run(["make", jobs, f"BUILD={build}", f"{build}/fatscan"], check=True)
        return Path(build, "fatscan").read_bytes()


def _record_line(name: str, data: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(data)}\n"


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    stem = f"fatscan-{_version()}"
    tag = "py3-none-" + re.sub(r"[-.]", "_", sysconfig.get_platform())
    wheel = f"Wheel-Version: 1.0\nGenerator: fatscan\nRoot-Is-Purelib: false\nTag: {tag}\n"
    members = {f"{stem}.data/scripts/fatscan": _build_tool()}
    for page in sorted(Path("man").glob("*.[157]")):
        members[f"{stem}.data/data/share/man/man{page.suffix[1]}/{page.name}"] = page.read_bytes()
    members[f"{stem}.dist-info/METADATA"] = _metadata().encode()
    members[f"{stem}.dist-info/WHEEL"] = wheel.encode()
    record = "".join(_record_line(name, data) for name, data in members.items())
    members[f"{stem}.dist-info/RECORD"] = f"{record}{stem}.dist-info/RECORD,,\n".encode()

    with zipfile.ZipFile(Path(wheel_directory, f"{stem}-{tag}.whl"), "w") as archive:
        for name, data in members.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = (0o100755 if "/scripts/" in name else 0o100644) << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    return f"{stem}-{tag}.whl"


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    stem = f"fatscan-{_version()}"
    output = Path(sdist_directory, f"{stem}.tar.gz")
    info = f"--add-virtual-file={stem}/PKG-INFO:{_metadata()}"
    subprocess.run(["git", "archive", f"--prefix={stem}/", info, "-o", output, "HEAD"], check=True)
    return output.name
