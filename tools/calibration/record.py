#!/usr/bin/env python3
"""Records the calibration programs on a real GPU, with its name and clocks, and the cycles of the
speed, lexer and regression workloads as Nsight Compute reports them. It needs nvcc and Python, and
for the last two a build of Heddle: ninja -C build product suite-programs."""

import argparse
import csv
import json
import os
import shlex
import shutil
import subprocess
import sys
from collections import defaultdict
from itertools import dropwhile
from pathlib import Path
from statistics import median

from points import ROOT, SOURCES, load_points

DURATION = "gpu__time_duration.sum"
# Nsight Compute locks the clocks at their base values, so those in device.json do not hold for it.
CLOCKS = {
    "sm_mhz": "gpc__cycles_elapsed.avg.per_second",
    "l2_mhz": "lts__cycles_elapsed.avg.per_second",
    "dram_mhz": "dram__cycles_elapsed.avg.per_second",
}
COUNTS = "gpc__cycles_elapsed.max", "sm__cycles_active.avg", "smsp__inst_executed.sum"
METRICS = ",".join([DURATION, *COUNTS, *CLOCKS.values()])
SMI_FIELDS = "name,driver_version,clocks.sm,clocks.max.sm,clocks.mem,clocks.max.mem"
LEXER_INPUT_BYTES = 8 << 20
HEDDLE = ROOT / "build/heddle"
SPEED = {source.stem: source for source in sorted(ROOT.glob("workloads/speed/*.cu"))}


class Failure(Exception):
    pass


def run(*command: str | Path) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    except OSError as error:
        raise Failure(f"{command[0]}: {error.strerror}") from error
    if done.returncode != 0:
        raise Failure(f"{shlex.join(map(str, command))}: {(done.stderr or done.stdout).strip()}")
    return done.stdout


def suite_programs(size: str, match: str) -> dict[str, list[str]]:
    """The command of each program in the regression suite. Manifests run only on the simulator."""
    if not HEDDLE.exists():
        return {}
    suite = ROOT / "workloads/suite.yaml"
    listed = run(HEDDLE, "suite", suite, "--list", "--size", size, "--config", "h100")
    programs = {}
    for line in listed.splitlines():
        label, _, command = line.split("\t")[:3]
        name, words = label.split("/")[0], shlex.split(command)
        if "--" in words and match in name:
            programs[name] = words[words.index("--") + 1 :]
    return programs


def clocks_in(log: Path) -> list[int]:
    """The clocks of the profile's longest launch, which measures them best, in megahertz."""
    lines = dropwhile(lambda line: not line.startswith('"ID"'), log.read_text().splitlines())
    launches: dict[str, dict[str, str]] = defaultdict(dict)
    for row in csv.DictReader(lines):
        if row.get("Metric Value"):
            launches[row["ID"]][row["Metric Name"]] = row["Metric Value"].replace(",", "")
    try:
        longest = max(launches.values(), key=lambda metrics: float(metrics[DURATION]))
        return [round(float(longest[metric]) / 1e6) for metric in CLOCKS.values()]
    except (KeyError, ValueError) as error:
        raise Failure(f"{log}: it has no launch with a duration and clocks") from error


class Recorder:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.folder: Path = options.folder
        self.launcher = shlex.split(options.launcher)
        self.built: dict[str, Path] = {}
        self.failures = 0

    def build(self, source: Path, architecture: str) -> Path:
        if source.stem not in self.built:
            program = self.folder / "programs" / source.stem
            program.parent.mkdir(exist_ok=True)
            target = f"arch=compute_{architecture},code=[sm_{architecture},compute_{architecture}]"
            run("nvcc", "-std=c++20", "-O2", "-gencode", target, source, "-o", program)
            self.built[source.stem] = program
        return self.built[source.stem]

    def note(self, failure: Failure) -> None:
        self.failures += 1
        print(f"failed: {failure}", file=sys.stderr)

    def record_device(self) -> str:
        """Returns the architecture to compile for."""
        program = self.folder / "device"
        run("nvcc", "-std=c++20", SOURCES / "device.cu", "-o", program)
        device = dict(line.split("=", 1) for line in run(*self.launcher, program).splitlines())
        device["nvcc"] = run("nvcc", "--version").strip().splitlines()[-1]
        device["launcher"] = self.options.launcher
        device["lengths"] = "scaled" if self.options.scaled else "full"
        if shutil.which("nvidia-smi"):
            device["nvidia-smi"] = run("nvidia-smi", f"--query-gpu={SMI_FIELDS}", "--format=csv")
        (self.folder / "device.json").write_text(json.dumps(device, indent=2) + "\n")
        # Only Hopper's own target has wgmma.
        return "90a" if device["architecture"] == "90" else device["architecture"]

    def record_points(self, architecture: str) -> None:
        points = [point for point in load_points() if self.options.match in point.command]
        families = {
            point.command: point.family
            for point in points
            if architecture == "90a" or not needs_hopper(point.command)
        }
        length = "full=0" if self.options.scaled else "full=1"
        with (self.folder / "points.csv").open("w", newline="", buffering=1) as file:
            rows = csv.writer(file)
            rows.writerow(["family", "command", "median", "least", "most"])
            for command, family in families.items():
                name, *arguments = command.split()
                program = self.build(SOURCES / f"{name}.cu", architecture)
                try:
                    figures = [
                        float(run(*self.launcher, program, *arguments, length))
                        for _ in range(self.options.repeats)
                    ]
                except Failure as failure:
                    self.note(failure)
                    continue
                rows.writerow([family, command, median(figures), min(figures), max(figures)])

    def profile(self, name: str, *command: str | Path) -> None:
        for caches, control in (("flushed", "all"), ("warm", "none")):
            log = self.folder / f"{name}-{caches}.csv"
            # Replaying the whole program leaves the caches as the program itself would.
            how = ["--cache-control", control, "--replay-mode", "application"]
            # With base units and the C locale, the clocks are in hertz and have a decimal point.
            ncu: list[str | Path] = ["env", "LC_ALL=C", "ncu", "--csv", "--print-units", "base"]
            try:
                run(*ncu, "--log-file", log, "--metrics", METRICS, *how, *command)
                self.record_clocks(log)
            except Failure as failure:
                self.note(failure)

    def record_clocks(self, log: Path) -> None:
        clocks = clocks_in(log)
        with (self.folder / "profile-clocks.csv").open("a", newline="") as file:
            rows = csv.writer(file)
            if file.tell() == 0:
                rows.writerow(["profile", *CLOCKS])
            rows.writerow([log.name, *clocks])

    def record_suite(self, programs: dict[str, list[str]], architecture: str) -> None:
        """Runs the very programs that the simulator does, so that both have the same PTX."""
        # They link with the runtime of the build's toolkit, which may not be the system's.
        folders = [str(ROOT / ".toolchain/cuda/lib64"), os.environ.get("LD_LIBRARY_PATH")]
        os.environ["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, folders))
        with (self.folder / "suite.csv").open("w", newline="", buffering=1) as file:
            rows = csv.writer(file)
            rows.writerow(["workload", "command", "verdict"])
            for name, (program, *arguments) in programs.items():
                if architecture != "90a" and name in ("gemm_wmma", "gemm_wgmma"):
                    continue
                command = shlex.join([Path(program).name, *arguments])
                try:
                    run(*self.launcher, program, *arguments)
                except Failure as failure:
                    self.note(failure)
                    rows.writerow([name, command, "FAIL"])
                    continue
                rows.writerow([name, command, "PASS"])
                if shutil.which("ncu"):
                    self.profile(f"suite-{name}", program, *arguments)

    def record_speed_and_lexer(self, architecture: str) -> None:
        if not shutil.which("ncu"):
            print("ncu is not on the PATH, so no workload's cycles are recorded", file=sys.stderr)
            return
        for name, source in SPEED.items():
            if self.options.match in name:
                self.profile(name, self.build(source, architecture))
        if not HEDDLE.exists() or self.options.match not in "lexer":
            return
        sample = (ROOT / "workloads/examples/saxpy.ptx").read_bytes()
        text = self.folder / "lexer-input.ptx"
        text.write_bytes(sample * (LEXER_INPUT_BYTES // len(sample)))
        self.profile("lexer", HEDDLE, "lex", "--engine", "cuda", "--count", text)


def needs_hopper(command: str) -> bool:
    return any(word in command for word in ("cluster", "mbarrier", "wgmma", "load=bulk"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new folder for the results")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each point")
    parser.add_argument("--match", default="", help="only the points and workloads that hold this")
    parser.add_argument("--scaled", action="store_true", help="use the simulator's short lengths")
    parser.add_argument("--launcher", default="", help="runs each program: 'heddle run --'")
    options = parser.parse_args()
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")
    if not HEDDLE.exists():
        print("build/heddle is missing, so the suite and the lexer are left out", file=sys.stderr)
    options.folder = options.folder.resolve()
    recorder = Recorder(options)
    try:
        programs = suite_programs("quick" if options.scaled else "full", options.match)
        names = [point.command for point in load_points()] + [*programs, *SPEED, "lexer"]
        if not any(options.match in name for name in names):
            parser.error(f"no point or workload matches '{options.match}'")
        options.folder.mkdir(parents=True)
        architecture = recorder.record_device()
        recorder.record_points(architecture)
        recorder.record_speed_and_lexer(architecture)
        recorder.record_suite(programs, architecture)
    except (Failure, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 1 if recorder.failures else 0


if __name__ == "__main__":
    sys.exit(main())
