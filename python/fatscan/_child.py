"""What a child of --run does: python -c THIS RESULT_FILE LOADING [ON_GPU].

It is run by the environment's own Python, which may be as old as 3.7 and need not have fatscan.
The file has the state so far before each step, since a step may never end.
"""

from __future__ import annotations

import json
import os
import sys
import traceback
from typing import Any

SOURCE = "<fatscan --run>"


def mapped_libraries() -> list[str]:
    with open("/proc/self/maps", errors="replace") as maps:
        paths = {line[line.index("/") :].rstrip("\n") for line in maps if "/" in line}
    return sorted(path for path in paths if ".so" in os.path.basename(path))


def save(path: str, **state: object) -> None:
    with open(path + ".part", "w") as file:
        json.dump({**state, "mapped": mapped_libraries()}, file)
    os.replace(path + ".part", path)


def is_of_another_release(error: BaseException) -> bool:
    """The statement itself uses a name or an argument that this release lacks."""
    frames = traceback.extract_tb(error.__traceback__)
    return isinstance(error, (AttributeError, TypeError)) and frames[-1].filename == SOURCE


def main() -> None:
    path, *statements = sys.argv[1:]
    del sys.argv[1:]
    names: dict[str, Any] = {"__name__": "fatscan_run"}
    own_process = os.getpid()
    passed = 0
    error = trace = None
    try:
        for statement in statements:
            save(path, passed=passed)
            exec(compile(statement, SOURCE, "exec"), names)
            passed += 1
    except BaseException as raised:
        if not (passed and is_of_another_release(raised)):
            error = "".join(traceback.format_exception_only(type(raised), raised))
            trace = traceback.format_exc()
    if os.getpid() == own_process:
        save(path, passed=passed, has_ended=True, error=error, trace=trace)
    # Whatever the package has left for the exit is not part of the question.
    os._exit(0)


main()
