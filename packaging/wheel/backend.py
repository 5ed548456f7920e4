"""A PEP 517 backend that runs make, and packs the Python package, the tool and the library.

FATSCAN_LICENSES names a folder of licence texts to add, for a wheel that will bundle libraries.
"""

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
PROGRAM = "fatscan/bin/fatscan"
LIBRARY = "fatscan/libfatscan.so.1"
# Only lock files and --fetch import them.
REQUIREMENTS = ("packaging>=25", "pip", "PyYAML", 'tomli; python_version < "3.11"')


def _version() -> str:
    header = Path("include/fatscan.h").read_text(encoding="utf-8")
    return header.split('#define FATSCAN_VERSION "')[1].split('"')[0]


def _metadata() -> str:
    readme = Path("README.md").read_text(encoding="utf-8")
    requirements = "".join(f"Requires-Dist: {requirement}\n" for requirement in REQUIREMENTS)
    return (
        f"Metadata-Version: 2.1\nName: fatscan\nVersion: {_version()}\nSummary: {SUMMARY}\n"
        f"Requires-Python: >=3.9\n{requirements}Classifier: Typing :: Typed\n"
        f"Description-Content-Type: text/markdown\n\n{readme}"
    )


def _build() -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as build:
        products = {member: Path(build, Path(member).name) for member in (PROGRAM, LIBRARY)}
        jobs = f"-j{os.cpu_count() or 1}"
        subprocess.run(["make", jobs, f"BUILD={build}", *products.values()], check=True)
        return {member: path.read_bytes() for member, path in products.items()}


def _files_under(folder: Path, prefix: str) -> dict[str, bytes]:
    return {
        f"{prefix}/{path.relative_to(folder)}": path.read_bytes()
        for path in sorted(folder.rglob("*"))
        if path.is_file() and "__pycache__" not in path.parts
    }


def _record_line(name: str, data: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(data)}\n"


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    stem = f"fatscan-{_version()}"
    info = f"{stem}.dist-info"
    tag = "py3-none-" + re.sub(r"[-.]", "_", sysconfig.get_platform())
    wheel = f"Wheel-Version: 1.0\nGenerator: fatscan\nRoot-Is-Purelib: false\nTag: {tag}\n"
    members = _files_under(Path("python/fatscan"), "fatscan") | _build()
    for page in sorted(Path("man").glob("*.[1357]")):
        members[f"{stem}.data/data/share/man/man{page.suffix[1]}/{page.name}"] = page.read_bytes()
    if licenses := os.environ.get("FATSCAN_LICENSES"):
        members |= _files_under(Path(licenses), f"{info}/licenses")
    members[f"{info}/entry_points.txt"] = b"[console_scripts]\nfatscan = fatscan._front:main\n"
    members[f"{info}/METADATA"] = _metadata().encode()
    members[f"{info}/WHEEL"] = wheel.encode()
    record = "".join(_record_line(name, data) for name, data in members.items())
    members[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

    with zipfile.ZipFile(Path(wheel_directory, f"{stem}-{tag}.whl"), "w") as archive:
        for name, data in members.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = (0o100755 if name == PROGRAM else 0o100644) << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    return f"{stem}-{tag}.whl"


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    stem = f"fatscan-{_version()}"
    output = Path(sdist_directory, f"{stem}.tar.gz")
    info = f"--add-virtual-file={stem}/PKG-INFO:{_metadata()}"
    subprocess.run(["git", "archive", f"--prefix={stem}/", info, "-o", output, "HEAD"], check=True)
    return output.name
