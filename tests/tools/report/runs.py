"""Runs the built command in a folder that lasts as long as the tests."""

import atexit
import copy
import json
import os
import subprocess
import tempfile
from functools import cache
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
BUILD = Path(os.environ.get("HEDDLE_BUILD_DIR", ROOT / "build"))
TRANSPOSE = ROOT / "workloads/examples/transpose.yaml"
SAXPY = ROOT / "workloads/examples/saxpy.yaml"

scratch = tempfile.TemporaryDirectory(prefix="heddle tést ")
atexit.register(scratch.cleanup)
FOLDER = Path(scratch.name)


def heddle(*arguments, **options):
    command = [BUILD / "heddle", *arguments]
    return subprocess.run(command, cwd=FOLDER, capture_output=True, text=True, **options)


@cache
def simulate(*arguments):
    done = heddle("run", "--threads", "1", "--stats", "run.json", *arguments)
    assert done.returncode == 0, done.stderr
    return json.loads((FOLDER / "run.json").read_text())


def statistics(*arguments):
    """Of a run with these arguments; the caller may change them."""
    return copy.deepcopy(simulate(*arguments))


def report(stats, name="stats"):
    """Gives the page's path, and what the command said."""
    (FOLDER / f"{name}.json").write_text(json.dumps(stats))
    done = heddle("report", f"{name}.json")
    assert done.returncode == 0, done.stderr
    return FOLDER / f"{name}.html", done.stderr


def manifest(name, launches):
    """For kernels of bounds.cu, with a buffer called "in"."""
    path = FOLDER / f"{name}.yaml"
    path.write_text(
        f"module: {json.dumps(str(HERE / 'bounds.cu'))}\n"
        "buffers: {in: {type: f32, count: 262144}}\n"
        f"launches: [{', '.join(launches)}]\n"
    )
    return path


def repeated(stats, launches, kernels):
    """The statistics of a run that repeats the one launch, under several names."""
    (launch,) = stats["kernels"]
    period = launch["time_ns"] + launch["launch_overhead_ns"]
    stats["kernels"] = [
        {**launch, "launch": i, "name": f"k{i % kernels}", "start_ns": (i + 1) * period}
        for i in range(launches)
    ]
    for key, value in stats["total"].items():
        if not isinstance(value, dict):
            stats["total"][key] = value * launches
    return stats
