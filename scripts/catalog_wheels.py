"""Which wheels the built-in catalog has, and their records."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from catalog_records import CORPUS, HASH_DIGITS, RECORDS, Record, whole_records
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.tags import Tag
from packaging.utils import canonicalize_name, parse_wheel_filename
from packaging.version import Version

EVERY_RELEASE = """torch torchvision torchaudio tensorflow jax jaxlib jax-cuda12-plugin jax-cuda12-pjrt
jax-cuda13-plugin jax-cuda13-pjrt""".split()
LAST_PATCHES = """torchcodec torchao xformers triton vllm sglang sgl-kernel sglang-kernel flashinfer-python
bitsandbytes ctranslate2 onnxruntime-gpu onnxruntime cupy-cuda11x cupy-cuda12x cupy-cuda13x xgboost
paddlepaddle-gpu warp-lang""".split()
PACKAGES = EVERY_RELEASE + LAST_PATCHES
# Where builds for the processor alone surprise people, and PyTorch's own index is the cure.
ON_OTHER_PLATFORMS = ("torch", "torchvision", "torchaudio")
NEWEST_ON_OTHER_PLATFORMS = ("tensorflow", "onnxruntime")
# What people have beside their GPU packages. With all that these require, it is most of a freeze.
EVERYDAY = (
    "jupyterlab notebook ipywidgets matplotlib seaborn plotly pandas polars scikit-learn scikit-image",
    "transformers datasets accelerate diffusers peft safetensors sentencepiece tiktoken timm einops",
    "mlflow wandb tensorboard lightning torchmetrics hydra-core optuna",
    "opencv-python opencv-python-headless imageio librosa soundfile h5py onnx",
    "fastapi[standard] flask gradio streamlit boto3 sqlalchemy",
    "backports-strenum importlib-resources exceptiongroup tomli async-timeout",
    "pytest pytest-cov ruff black mypy pre-commit build cython ninja cmake",
)
FIRST_DAY = "2023-01-01"
CORPUS_DAYS = ("2025-09-01", "2026-12-15")
USUAL_PLATFORM = "linux-x86-64"
PYTHONS = [f"3.{minor}" for minor in range(7, 17)]
INDEX = os.environ.get("PIP_INDEX_URL", "https://pypi.org/simple").rstrip("/")
ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Wheel:
    name: str
    version: Version
    filename: str
    url: str
    sha256: str
    day: str
    size: int
    platform: str
    pythons: tuple[str, ...]


def platform_of(tag: Tag) -> str:
    if tag.platform in ("any", "win_amd64"):
        return "any" if tag.platform == "any" else "windows-x86-64"
    if not tag.platform.startswith("manylinux"):
        return ""
    return {"86_64": USUAL_PLATFORM, "rch64": "linux-aarch64"}.get(tag.platform[-5:], "")


def serves(tag: Tag, python: str) -> bool:
    own = "cp" + python.replace(".", "")
    if tag.abi == "abi3":
        return int(tag.interpreter[3:] or 0) <= int(own[3:])
    return tag.interpreter == "py3" or (tag.interpreter == own and not tag.abi.endswith("t"))


def files_of_page(text: str) -> list[dict[str, Any]]:
    """PyTorch's index has only pages of links."""
    links = re.findall(r'href="(([^"#]*)#sha256=(\w+))"', text)
    return [
        {
            "url": url,
            "filename": urllib.parse.unquote(path.split("/")[-1]),
            "hashes": {"sha256": sha256},
        }
        for url, path, sha256 in links
    ]


@cache
def wheels_of(name: str, index: str = INDEX) -> list[Wheel]:
    page = f"{index}/{name}/"
    request = urllib.request.Request(
        page, headers={"Accept": "application/vnd.pypi.simple.v1+json"}
    )
    with urllib.request.urlopen(request, timeout=300) as reply:
        text = reply.read().decode()
    files = json.loads(text)["files"] if text.startswith("{") else files_of_page(text)
    wheels = []
    for file in files:
        if not file["filename"].endswith(".whl") or file.get("yanked"):
            continue
        try:
            _, version, _, tags = parse_wheel_filename(file["filename"])
            allowed = SpecifierSet((file.get("requires-python") or "").replace(".*", ""))
        except ValueError:
            continue
        pythons = [p for p in PYTHONS if f"{p}.9" in allowed and any(serves(t, p) for t in tags)]
        platform = max(map(platform_of, tags))
        if pythons and platform:
            url = urllib.parse.urljoin(page, file["url"])
            facts = (
                file["hashes"]["sha256"],
                file.get("upload-time", FIRST_DAY)[:10],
                file.get("size", 0),
            )
            wheels.append(
                Wheel(name, version, file["filename"], url, *facts, platform, tuple(pythons))
            )
    return wheels


def on_platform(name: str, platform: str, index: str = INDEX) -> list[Wheel]:
    return [wheel for wheel in wheels_of(name, index) if wheel.platform in (platform, "any")]


def pick(wheels: list[Wheel]) -> Wheel:
    """The newest release, for the commonest Python. Of two builds, the larger has the GPU code."""
    return max(wheels, key=lambda w: (w.version, "3.12" in w.pythons, "3.11" in w.pythons, w.size))


def releases(name: str, platform: str = USUAL_PLATFORM, index: str = INDEX) -> list[Wheel]:
    groups: dict[object, list[Wheel]] = {}
    for wheel in on_platform(name, platform, index):
        # Before 0.1, each release of xformers counts as a minor one.
        minor = wheel.version.release[: 3 if wheel.version.release[:2] == (0, 0) else 2]
        if not wheel.version.is_prerelease:
            groups.setdefault(wheel.version if name in EVERY_RELEASE else minor, []).append(wheel)
    return [wheel for wheel in map(pick, groups.values()) if wheel.day >= FIRST_DAY]


def glibc_of(wheel: Wheel) -> int:
    tags = [tag.platform for tag in parse_wheel_filename(wheel.filename)[3]]
    return min(
        int(found[1]) if (found := re.match(r"manylinux_2_(\d+)", tag)) else 17 for tag in tags
    )


def records_of(wheels: Iterable[Wheel], index: str = INDEX) -> dict[Wheel, Record]:
    """Each speaks for the wheels of its release and platform that differ only in their Python."""
    records = whole_records({wheel: (wheel.filename, wheel.url, wheel.sha256) for wheel in wheels})
    for wheel, record in records.items():
        release = [
            other for other in wheels_of(wheel.name, index) if other.version == wheel.version
        ]
        alike = [o for o in release if o.platform == wheel.platform and wheel.size <= 2 * o.size]
        pythons = {python for other in alike for python in other.pythons}
        record["pythons"] = [p for p in PYTHONS if p in pythons] if pythons != set(PYTHONS) else []
        record["platforms"] = sorted({other.platform for other in release} - {"any"})
        record["hashes"] = sorted(other.sha256[:HASH_DIGITS] for other in alike)
        record["platform"] = None if wheel.platform == "any" else wheel.platform
        if (glibc := min(map(glibc_of, alike))) > 17:
            record["glibc"] = f"2.{glibc}"
    return records


def requirements(record: Record, platform: str, extras: frozenset[str]) -> Iterator[Requirement]:
    machine = {"sys_platform": "linux", "platform_system": "Linux", "os_name": "posix"}
    machine["platform_machine"] = "aarch64" if platform == "linux-aarch64" else "x86_64"
    machine |= {"python_version": "3.12", "python_full_version": "3.12.9"}
    for text in record.get("requires", []):
        try:
            requirement = Requirement(text)
        except ValueError:
            continue
        marker = requirement.marker
        if not marker or any(marker.evaluate(machine | {"extra": e}) for e in extras | {""}):
            yield requirement


def required(
    wheel: Wheel, record: Record, extras: frozenset[str]
) -> Iterator[tuple[Wheel, frozenset[str]]]:
    """What it pins among these packages; for torch and what that brings, all of NVIDIA's wheels."""
    platform = record.get("for_platform", wheel.platform)
    for requirement in requirements(record, platform, extras):
        wanted = canonicalize_name(requirement.name)
        is_pin = any(part.operator == "==" for part in requirement.specifier)
        is_nvidias = wanted.startswith("nvidia-") or wanted == "cuda-toolkit"
        if (is_nvidias and wheel.name in ("torch", "cuda-toolkit")) or (
            is_pin and wanted in PACKAGES
        ):
            there = on_platform(wanted, USUAL_PLATFORM if platform == "any" else platform)
            if found := [w for w in there if w.version in requirement.specifier]:
                yield pick(found), frozenset(requirement.extras)


def chosen_records() -> dict[Wheel, Record]:
    wheels = [wheel for name in PACKAGES for wheel in releases(name)]
    for platform in ("windows-x86-64", "linux-aarch64"):
        wheels += [wheel for name in ON_OTHER_PLATFORMS for wheel in releases(name, platform)]
        wheels += [pick(releases(name, platform)) for name in NEWEST_ON_OTHER_PLATFORMS]
    records: dict[Wheel, Record] = {}
    due = {(wheel, frozenset[str](), wheel.platform) for wheel in wheels}
    done: set[tuple[Wheel, frozenset[str], str]] = set()
    while due:
        records |= records_of({wheel for wheel, _, _ in due} - set(records))
        done |= due
        due = {
            (found, its_extras, platform)
            for wheel, extras, platform in due
            if platform != "windows-x86-64" and wheel in records
            for found, its_extras in required(
                wheel, {**records[wheel], "for_platform": platform}, extras
            )
        } - done
    return records


def resolved(day: str, specs: str) -> str:
    """It takes minutes, and a past day's answer stays the same, so it is kept."""
    kept = RECORDS / f"{day} {specs}.txt"
    if not kept.exists():
        command = [
            str(CORPUS / "tools/uv/bin/uv"),
            "pip",
            "compile",
            "-q",
            "-",
            "--only-binary=:all:",
        ]
        command += ["--python-version=3.12", f"--exclude-newer={day}T23:59:59Z", "--no-header"]
        ran = subprocess.run(
            command, input=specs.replace(" ", "\n"), capture_output=True, text=True, check=False
        )
        if ran.returncode:
            print(f"{specs} did not resolve on {day}", file=sys.stderr)
        kept.write_text(ran.stdout)
    return kept.read_text()


def corpus_pins() -> set[tuple[str, str]]:
    """All that the pip installations of the corpus come to."""
    rows = [line.split("\t") for line in (ROOT / "testdata/packages.tsv").read_text().splitlines()]
    questions = [
        (day, row[3] if spec == "=" else spec)
        for row in rows
        if row[1:2] == ["pip"]
        for day, spec in zip(CORPUS_DAYS, row[3:])
        if spec != "-"
    ]
    rows = [
        line.split("\t") for line in (ROOT / "scripts/environments.tsv").read_text().splitlines()
    ]
    questions += [(CORPUS_DAYS[-1], row[2]) for row in rows if row[1:2] == ["pip"]]
    questions += [(CORPUS_DAYS[-1], specs) for specs in EVERYDAY]
    return {
        pin
        for question in questions
        for pin in re.findall(r"(?m)^([\w.-]+)==(\S+)", resolved(*question))
    }


def newest_wheel(name: str, version: str | None = None) -> Wheel | None:
    try:
        wheels = on_platform(name, USUAL_PLATFORM)
    except urllib.error.HTTPError:
        return None
    wheels = [
        w
        for w in wheels
        if (w.version == Version(version) if version else not w.version.is_prerelease)
    ]
    return pick(wheels) if wheels else None


def pins_of(records: Iterable[Record]) -> set[tuple[str, str]]:
    """The exact releases that they require, whatever those are."""
    return {
        (canonicalize_name(requirement.name), part.version)
        for record in records
        for requirement in requirements(record, USUAL_PLATFORM, frozenset())
        for part in requirement.specifier
        if part.operator == "==" and "*" not in part.version
    }


def wheel_records() -> list[Record]:
    """With the records of what those and the corpus bring along, which mostly have nothing to do with CUDA."""
    records = chosen_records()
    pins: set[tuple[str, str | None]] = {*corpus_pins(), *pins_of(records.values())}
    names = {name for name, _ in pins} | {wheel.name for wheel in records}
    pins |= {
        (name, None)
        for record in records.values()
        for requirement in requirements(record, USUAL_PLATFORM, frozenset())
        if (name := canonicalize_name(requirement.name)) not in names
    }
    pins |= {
        (name, None) for name in ("pip", "setuptools", "wheel", "colorama") if name not in names
    }
    wheels = {wheel for name, version in pins if (wheel := newest_wheel(name, version))}
    return [*records.values(), *records_of(wheels - set(records)).values()]


def index_records(index: str) -> list[Record]:
    """The releases of torch and its companions that another index has, such as one of PyTorch's."""
    wheels = [wheel for name in ON_OTHER_PLATFORMS for wheel in releases_if_any(name, index)]
    return list(records_of(wheels, index).values())


def releases_if_any(name: str, index: str) -> list[Wheel]:
    try:
        platforms = (USUAL_PLATFORM, "windows-x86-64", "linux-aarch64")
        return [wheel for platform in platforms for wheel in releases(name, platform, index)]
    except urllib.error.HTTPError:
        return []
