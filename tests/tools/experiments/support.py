"""What the tests of suite, sweep and diff share. Their first argument is the heddle command."""

import csv
import os
import shutil
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

HEDDLE = Path(sys.argv.pop(1)).resolve()
STORED = Path(__file__).resolve().parent / "stored"
ROOT = Path(__file__).resolve().parents[3]
WORKLOADS = ROOT / "workloads"
NEXT_LINE = ROOT / "docs/examples/next_line.cc"
# For a page, a spreadsheet, XML, a shell and Slurm's file patterns at once.
MARKUP = "=1+1<img src=x onerror=alert(1)>&amp;]]>'\"$(touch pwned)`touch pwned`;%j, é"

# Says that it has started, and waits while the gate is shut.
GATE = """#!/bin/sh
echo $$ >>"$CONTROL/started"
while [ -e "$CONTROL/shut" ]; do sleep 0.05; done
"""


def compile_plugin(source, path, *flags):
    command = ["c++", "-std=c++20", "-shared", "-fPIC", *flags, f"-I{ROOT}", "-xc++", "-"]
    subprocess.run([*command, "-o", path], input=source, text=True, check=True)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("waited in vain")
        time.sleep(0.05)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class InFolder(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="heddle tést ")
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name).resolve()
        for name in ("saxpy.ptx", "saxpy.yaml"):
            shutil.copy(WORKLOADS / "examples" / name, self.folder)
        self.edit("saxpy.yaml", "n: 1048576", "n: 4096")

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        if text.startswith("#!"):
            path.chmod(0o755)
        return path

    def read(self, name):
        return (self.folder / name).read_text()

    def edit(self, name, old, new):
        self.assertIn(old, self.read(name))
        self.write(name, self.read(name).replace(old, new))

    def rows(self, name="study.csv"):
        with (self.folder / name).open(newline="") as file:
            return list(csv.DictReader(file, strict=True))

    def kept(self, store="heddle-results"):
        """When each result was made, by its hash."""
        files = (self.folder / store).glob("results/*/stats.json")
        return {path.parent.name: path.stat().st_mtime_ns for path in files}

    def start(self, *arguments, command=HEDDLE, **environment):
        process = subprocess.Popen(
            [command, *arguments],
            cwd=self.folder,
            env=os.environ | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def finish(self, status, process):
        process.out, process.err = process.communicate(timeout=240)
        self.assertEqual(process.returncode, status, process.out + process.err)
        return process

    def heddle(self, status, *arguments, **settings):
        return self.finish(status, self.start(*arguments, **settings))

    def write_gated_study(self):
        """Three points, one that waits at the gate, and three more."""
        self.write("gate", GATE)
        self.write(
            "study.yaml",
            f"""
configs: [{{name: small, set: {{sm.count: 4}}}}]
grid: {{n: [1024, 2048, 4096]}}
workloads:
  before: saxpy.yaml
  gate: {{program: gate, expect: {{launches: 0}}, env: {{CONTROL: "{self.folder}"}}}}
  after: {{manifest: saxpy.yaml, options: [--flush-caches]}}
""",
        )

    def shut_gate(self):
        self.write("started", "")
        self.addCleanup(self.write("shut", "").unlink, missing_ok=True)

    def open_gate(self):
        (self.folder / "shut").unlink()

    def await_arrival(self, count=1):
        """Returns the process that waits at the gate."""
        wait_until(lambda: self.read("started").count("\n") >= count)
        return int(self.read("started").split()[-1])
