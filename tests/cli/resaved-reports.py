"""Takes each fact out of a report in turn: what is left must answer the same when it is saved again.

This finds a fact that is read by itself, but written only beside another.

usage: resaved-reports.py FATSCAN REPORT
"""

import copy
import json
import subprocess
import sys
from pathlib import Path

FATSCAN, REPORT = sys.argv[1], json.loads(Path(sys.argv[2]).read_text())
TARGETS = ["--on=a100@525", "--on=l4@550", "--on=rtx5090@580"]


def places(value):
    """The keys and indexes that lead to each value within this one."""
    if isinstance(value, (dict, list)):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (key,)
            yield from ((key, *rest) for rest in places(value[key]))


def without(facts, place):
    rest = parent = copy.deepcopy(facts)
    for key in place[:-1]:
        parent = parent[key]
    del parent[place[-1]]
    return rest


def scan(report):
    Path("report.json").write_text(report)
    command = [FATSCAN, "report.json", "--json", *TARGETS]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def outcome(run):
    stacks = json.loads(run.stdout)["summary"]["stacks"]
    return run.returncode, [
        (answer["answer"], [cause["error_code"] for cause in answer["causes"]])
        for stack in stacks
        for answer in stack["answers"]
    ]


facts = {key: value for key, value in REPORT.items() if key != "summary"}
compared = 0
for place in places(facts):
    first = scan(json.dumps(without(facts, place)))
    if first.returncode == 3:  # refused as damaged, or unknown
        continue
    before, after = outcome(first), outcome(scan(first.stdout))
    if before != after:
        sys.exit(f"without {place}: {before}, but saved again: {after}")
    compared += 1
print(compared)
