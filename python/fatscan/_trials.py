"""--run: each package is tried in a child process of its own, side by side with the others."""

from __future__ import annotations

import json
import os
import re
import selectors
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NamedTuple

from ._recipes import Recipe, recipe_for

KEPT_OUTPUT = 4000
LONGEST_LINE = 300
POLL_S = 0.02
# The children share the GPU, and these two would each take most of its memory.
MODEST = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false", "TF_FORCE_GPU_ALLOW_GROWTH": "true"}
SEARCH_PATHS = ("PYTHONPATH", "LD_LIBRARY_PATH")
MARK = "FATSCAN_RUN"

WANTS_DRIVER = re.compile(
    r"libcuda\.so|libnvidia-|libnvcuvid|nvml|NVIDIA (driver|GPU)|no (CUDA.capable|CUDA GPU|GPU)|CUDA_ERROR_(NO_DEVICE|STUB)"
    r"|cudaError(InsufficientDriver|NoDevice|StubLibrary)|driver version is insufficient|CudaSupportError",
    re.IGNORECASE,
)
GPU_IS_TAKEN = re.compile(
    r"out.?of.?memory|ALLOC_FAILED|RESOURCE_EXHAUSTED|busy or unavailable", re.IGNORECASE
)

Json = dict[str, Any]


class Trial(NamedTuple):
    python: str
    recipe: Recipe


def _variables(mark: str, python: str) -> dict[str, str]:
    """The child has another working folder, so what is relative to this one is spelled out."""
    variables = {**MODEST, **os.environ, MARK: mark}
    prefix = Path(python).parent.parent
    # conda's packages find their headers and tools by what "conda activate" sets.
    if (prefix / "conda-meta").is_dir():
        variables["CONDA_PREFIX"] = str(prefix)
    variables["PATH"] = os.pathsep.join(
        [str(Path(python).parent), os.environ.get("PATH", os.defpath)]
    )
    for name in filter(variables.get, SEARCH_PATHS):
        folders = variables[name].split(os.pathsep)
        variables[name] = os.pathsep.join(
            f if f[:1] == "$" else os.path.abspath(f) for f in folders
        )
    return variables


def _marked_processes(mark: str) -> list[int]:
    """A process that has left the child's group still has its variables."""
    found = []
    for number in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError):
            if os.fsencode(f"{MARK}={mark}\0") in Path("/proc", number, "environ").read_bytes():
                found.append(int(number))
    return found


def _last_line(text: str) -> str:
    lines = [line.strip() for line in text.splitlines() if re.search(r"\w", line)]
    return lines[-1][:LONGEST_LINE] if lines else ""


def _summary_of(error: str) -> str:
    """A message of many lines may only introduce another error, which it ends with."""
    inner = re.findall(r"(?m)^\s*(\w+Error: \S.*)", error)
    return (inner[-1] if inner else " ".join(error.split()))[:LONGEST_LINE]


class _Child:
    def __init__(self, trial: Trial, timeout_s: float) -> None:
        self.trial = trial
        self._folder = tempfile.TemporaryDirectory(prefix="fatscan-run-")
        self._result = Path(self._folder.name, "result")
        self._output = b""
        self._started, self._timeout_s = time.monotonic(), timeout_s
        os.mkdir(work := Path(self._folder.name, "work"))
        source = Path(__file__).with_name("_child.py").read_text(encoding="utf-8")
        self._process = subprocess.Popen(
            [trial.python, "-c", source, self._result, *filter(None, trial.recipe)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=work,
            env=_variables(self._folder.name, trial.python),
            start_new_session=True,
        )
        assert self._process.stdout
        self.pipe = self._process.stdout
        os.set_blocking(self.pipe.fileno(), False)

    def read(self) -> bool:
        """False once the pipe has ended."""
        with suppress(BlockingIOError):
            data = os.read(self.pipe.fileno(), 1 << 20)
            self._output = (self._output + data)[-KEPT_OUTPUT:]
            return bool(data)
        return True

    def _seconds(self) -> float:
        return time.monotonic() - self._started

    def is_due(self) -> bool:
        return self._process.poll() is not None or self._seconds() > self._timeout_s

    def close(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        for number in _marked_processes(self._folder.name):
            with suppress(OSError):
                os.kill(number, signal.SIGKILL)
        # One that is stuck in the driver cannot be ended, and must not hold up the answer.
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        self.pipe.close()
        with suppress(OSError):
            self._folder.cleanup()

    def _failure(self, state: Json, output: str) -> tuple[str, str]:
        status = self._process.poll()
        if state.get("has_ended"):
            return "fails", _summary_of(state["error"])
        if status is None:
            return "hangs", f"no answer within {self._timeout_s:g} seconds"
        ending = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return "crashes", f"{_last_line(output)} ({ending})" if output.strip() else str(ending)

    def result(self, has_gpu: bool) -> Json:
        self.read()
        state = json.loads(self._result.read_text()) if self._result.exists() else {}
        passed = state.get("passed", 0)
        result = {"imported": passed > 0, "mapped": state.get("mapped", [])}
        result["milliseconds"] = round(1000 * self._seconds())
        if state.get("has_ended") and not state["error"]:
            return {**result, "outcome": "works" if passed > 1 else "imports"}
        output = self._output.decode(errors="replace").replace("\0", "")
        outcome, error = self._failure(state, output)
        whole = f"{output}\n{state.get('trace') or ''}".replace("\0", "")
        said = state.get("error") or error
        if GPU_IS_TAKEN.search(said) or (not has_gpu and WANTS_DRIVER.search(said)):
            outcome = "imports" if passed else "not-tried"
        return {**result, "outcome": outcome, "error": error, "output": whole[-2 * KEPT_OUTPUT :]}


def run_all(
    trials: Sequence[Trial], has_gpu: bool, jobs: int, timeout_s: float
) -> dict[Trial, Json]:
    due, results = list(trials), {}
    running: list[_Child] = []
    with selectors.DefaultSelector() as selector, ExitStack() as children:
        while due or running:
            while due and len(running) < jobs:
                running.append(child := _Child(due.pop(0), timeout_s))
                children.callback(lambda c=child: c in running and c.close())  # type: ignore[misc]
                selector.register(child.pipe, selectors.EVENT_READ, child)
            for key, _ in selector.select(POLL_S):
                if not key.data.read():
                    selector.unregister(key.fileobj)
            for child in [child for child in running if child.is_due()]:
                results[child.trial] = child.result(has_gpu)
                with suppress(KeyError):
                    selector.unregister(child.pipe)
                child.close()
                running.remove(child)
    return results


def _python_of(prefix: str | None) -> str | None:
    """Folders that are no virtual or conda environment can be tried only if they are this Python's."""
    if prefix is None or os.path.samefile(prefix or ".", sys.prefix):
        return sys.executable
    python = os.path.abspath(os.path.join(prefix, "bin", "python"))
    return python if os.access(python, os.X_OK) else None


def _trial_of(package: Mapping[str, Any], has_gpu: bool) -> Trial | None:
    recipe = recipe_for(package["name"]) if package["chosen"] or not package["required"] else None
    modules = [name for name in package["modules"] if all(map(str.isidentifier, name.split(".")))]
    if not recipe and package["chosen"] and modules:
        # What links libtorch is imported after torch, though its own source may not say so.
        recipe = Recipe(f"import {', '.join(['torch'] * package['needs_torch'] + modules)}")
    python = _python_of(package["prefix"])
    if not recipe or not python:
        return None
    return Trial(python, recipe if has_gpu else Recipe(recipe.loading))


def answer(request: Mapping[str, Any]) -> Json:
    """For each of the request's packages, what came of it; None for one that is not tried."""
    trials = [_trial_of(package, request["has_gpu"]) for package in request["packages"]]
    distinct = list(dict.fromkeys(filter(None, trials)))
    results = run_all(distinct, request["has_gpu"], request["jobs"], request["timeout"])
    return {"runs": [trial and results[trial] for trial in trials]}
