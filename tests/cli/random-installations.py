"""Builds random installations with gcc, and holds fatscan to the real loader on each.

usage: random-installations.py FATSCAN CONTAINER FIRST-SEED COUNT
"""

import functools
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

FATSCAN, CONTAINER = sys.argv[1], os.path.abspath(sys.argv[2])
# Each library in its releases: the version of its symbols, and the symbols. The last has them all.
RELEASES = {
    "libnvJitLink.so.12": [
        ("libnvJitLink.so.12", ("link_1",)),
        ("libnvJitLink.so.12", ("link_1", "link_4")),
    ],
    "libcusparse.so.11": [
        ("libcusparse.so.11", ("sparse_a",)),
        ("libcusparse.so.11", ("sparse_a", "sparse_b")),
    ],
    "libnccl.so.2": [(None, ("ncclGetVersion",)), (None, ("ncclGetVersion", "ncclMemFree"))],
    "libhelper.so.1": [("HELPER_1", ("help",)), ("HELPER_2", ("help",))],
}
FOLDERS = ("solver", "solver/lib", "nvidia/a/lib", "nvidia/b/lib", "other/lib")
OPEN = "import ctypes, os\nctypes.CDLL(os.path.dirname(__file__) + '/_solver.so', os.RTLD_NOW)\n"


@functools.cache
def build(name, release, needs=(), tag=None, path=None, has_kernels=True):
    """A release of a library, or with None the module. `needs` are (name, release) pairs."""
    out = Path(tempfile.mkdtemp(dir=WORK)) / name
    version, exports = RELEASES[name][release] if release is not None else (None, ())
    imports = [symbol for need, which in needs for symbol in RELEASES[need][which][1]]
    source = "".join(f"void {symbol}(void) {{}}" for symbol in exports)
    source += "".join(
        f"void {s}(void); static void *use_{s} __attribute__((used)) = {s};" for s in imports
    )
    flags = (
        [f"-Wl,--{'disable' if tag == 'rpath' else 'enable'}-new-dtags,-rpath,{path}"]
        if tag
        else []
    )
    if release is None and has_kernels:
        source += rf'__asm__(".pushsection .nv_fatbin,\"a\"; .balign 8; .incbin \"{CONTAINER}\"; .popsection");'
    if version:
        out.with_suffix(".map").write_text(f"{version} {{ global: *; }};")
        flags.append(f"-Wl,--version-script,{out.with_suffix('.map')}")
    command = [
        "cc",
        "-shared",
        "-fPIC",
        "-nostdlib",
        f"-Wl,--no-as-needed,-soname,{name}",
        *flags,
        "-o",
        out,
    ]
    command += ["-x", "c", "-", "-x", "none", *(build(*need) for need in needs)]
    subprocess.run(command, input=source, text=True, check=True)
    return out


@functools.cache
def build_large_library():
    out = WORK / "libvendored.so"
    source = "const char bulk[200000] = {1};"
    subprocess.run(
        ["cc", "-shared", "-o", out, "-x", "c", "-"], input=source, text=True, check=True
    )
    return out


def random_file(rng, name, release, folder, candidates):
    chosen = rng.sample(
        candidates, min(len(candidates), rng.choice((1, 2) if release is None else (0, 0, 1)))
    )
    # Without kernels, only a library of NVIDIA's shows that the module has to do with CUDA.
    has_kernels = release is not None or chosen == ["libhelper.so.1"] or rng.random() < 0.5
    needs = tuple((need, rng.randrange(2)) for need in chosen)
    tag = rng.choice((None, "rpath", "rpath", "runpath", "runpath")) if needs else None
    folders = rng.sample(FOLDERS, rng.randint(2, len(FOLDERS)))
    path = ":".join(
        rng.choice(("$ORIGIN/", "${ORIGIN}/")) + os.path.relpath(to, folder) for to in folders
    )
    return build(name, release, needs, tag, path if tag else None, has_kernels)


def install(rng, top):
    site = top / "lib/python3.11/site-packages"
    names = rng.sample(sorted(RELEASES), len(RELEASES))
    files = {"solver/_solver.so": random_file(rng, "_solver.so", None, "solver", names)}
    for number, name in enumerate(names):
        for folder in rng.sample(FOLDERS, rng.choice((0, 1, 1, 2, 2, 3))):
            release = rng.choice((0, 1, 1))
            files[f"{folder}/{name}"] = random_file(rng, name, release, folder, names[number + 1 :])
    if rng.random() < 0.4:
        files["solver/libvendored.so"] = build_large_library()
    for path, built in files.items():
        package = path.removeprefix("nvidia/").split("/")[0]
        info = site / f"{package}-1.0.dist-info"
        info.mkdir(parents=True, exist_ok=True)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n")
        with (info / "RECORD").open("a") as record:
            record.write(f"{path},,\n")
        (site / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(built, site / path)
    (site / "solver/__init__.py").write_text(OPEN)
    with (site / "solver-1.0.dist-info/RECORD").open("a") as record:
        record.write("solver/__init__.py,,\n")
    (top / "pyvenv.cfg").write_text("version = 3.11.7\n")
    return site


def imports(site, variables):
    command = [sys.executable, "-SB", "-c", "import solver"]
    return not subprocess.run(
        command, cwd=site, env=variables, capture_output=True, check=False
    ).returncode


def judged(path, *options):
    """Whether solver loads, in each environment."""
    ran = subprocess.run(
        [FATSCAN, path, "--on", "a100@580", "--json", *options], capture_output=True, check=False
    )
    assert ran.returncode in (0, 1), ran.stderr
    summary = json.loads(ran.stdout)["summary"]
    answers = [stack["answers"][0] for stack in summary["stacks"] or [summary]]
    return [
        not any(
            cause["at_import"] and cause["package"]["name"] == "solver"
            for cause in answer["causes"]
        )
        for answer in answers
    ], ran.stdout


def trial(seed):
    rng = random.Random(seed)
    top = WORK / str(seed)
    sites = [install(rng, top / "envs" / name) for name in "ab"[: rng.choice((1, 1, 2))]]
    (top / "toolkit").mkdir()
    for name in rng.sample(sorted(RELEASES), rng.choice((0, 0, 1, 2))):
        shutil.copy(build(name, rng.randrange(2)), top / "toolkit")
    really = [imports(site, {"LD_LIBRARY_PATH": str(top / "toolkit")}) for site in sites]
    said, report = judged(top / "envs", "--system", "/", "--env", f"LD_LIBRARY_PATH={top}/toolkit")
    (top / "report.json").write_bytes(report)
    again, _ = judged(top / "report.json")
    if said != really or again != really:
        print(f"seed {seed}: the loader {really}, fatscan {said}, its report {again}")
        shutil.copytree(top, f"seed-{seed}")
    shutil.rmtree(top)
    return really, said == really == again


with tempfile.TemporaryDirectory() as folder:
    WORK = Path(folder)
    first, count = int(sys.argv[3]), int(sys.argv[4])
    results = [trial(seed) for seed in range(first, first + count)]
outcomes = [loads for really, _ in results for loads in really]
agreed = sum(agrees for _, agrees in results)
print(
    f"{agreed} of {count} agree; {sum(outcomes)} environments load, and {outcomes.count(False)} do not"
)
sys.exit(agreed != count or len(set(outcomes)) != 2)
