#!/usr/bin/env python3
"""Tests the report's verdicts by experiment. For each workload of the suite, it doubles each of the
GPU's resources in turn, and checks that the one which the report names for the longest kernel
gains the most. It needs a build: ninja -C build product suite-programs."""

import argparse
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

from doubled_gpus import doubled_gpus
from gain_bounds import gain_bounds, total

ROOT = Path(__file__).resolve().parents[2]
# Any change to a config moves the time a little, as requests meet in another order.
TIE = 0.01
# The first of these words that a verdict holds gives the resource that it names.
RESOURCE_OF = {
    "launch cost": "launch",
    "blocks start": "block rate",
    "DRAM": "DRAM",
    "shared-memory atomics": "issue and L1",
    "atomics": "atomics",
    "L2": "L2",
    "L1": "issue and L1",
    "bank conflicts": "issue and L1",
    "instruction issue": "issue and L1",
    "memory latency": "memory latency",
    "fences": "memory latency",
    "fetch stalls": "memory latency",
    "latency of shared memory": "shared latency",
    "arithmetic latency": "arithmetic latency",
    "branches": "branch latency",
    "barriers": "barrier latency",
    "integer and logic unit": "alu",
    "integer multiply unit": "fma_heavy",
    "FP32 unit": "fma",
    "FP16 unit": "half",
    "FP64 unit": "fp64",
    "special function unit": "sfu",
    "load-store unit": "lsu",
    "tensor unit": "tensor",
    "branch unit": "branch",
    "uniform unit": "uniform",
    "barrier unit": "barrier",
}


def run(*command: str | Path, folder: Path | None = None) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"error: {shlex.join(map(str, command))}: {done.stderr.strip()}")
    return done


class Workload:
    """Keeps each run's statistics in a folder, so that a change to the report needs no new runs."""

    def __init__(self, heddle: Path, folder: Path, config: list[str], arguments: list[str]) -> None:
        self.heddle, self.folder, self.arguments = heddle, folder, arguments
        folder.mkdir(parents=True, exist_ok=True)
        self.base = self.simulate("base", *config, "--profile")
        names = {launch["name"] for launch in self.base["kernels"]}
        self.kernel = max(
            sorted(names), key=lambda name: total(launches_of(self.base, name), "time_ns")
        )

    def simulate(self, name: str, *options: str | Path) -> dict[str, Any]:
        stats = self.folder / f"{name}.json"
        if not stats.exists():
            command: list[str | Path] = [self.heddle, "run", "--threads", "1", "--stats", "new"]
            run(*command, *options, *self.arguments, folder=self.folder)
            (self.folder / "new").rename(stats)
        statistics: dict[str, Any] = json.loads(stats.read_text())
        return statistics

    def time_in(self, statistics: dict[str, Any]) -> float:
        launches = launches_of(statistics, self.kernel)
        return total(launches, "time_ns") + total(launches, "launch_overhead_ns")

    def verdict(self) -> str:
        said = run(self.heddle, "report", self.folder / "base.json").stderr
        return re.split(r", most of all at |\.\n", said.split(" is bound by ")[1])[0]

    def gain(self, resource: str) -> float:
        """The share of the kernel's time that doubling the resource saves."""
        path = self.folder / f"{resource}.yaml"
        path.write_text(json.dumps(doubled_gpus(self.base["config"])[resource]))
        doubled = self.simulate(resource, "--config", path)
        return 1 - self.time_in(doubled) / self.time_in(self.base)

    def gains(self, named: str | None, exhaustive: bool) -> dict[str, float]:
        gains = {named: self.gain(named)} if named else {}
        bounds = gain_bounds(self.base, launches_of(self.base, self.kernel))
        for resource in sorted(bounds, key=lambda each: -bounds[each]):
            if bounds[resource] > (0 if exhaustive else max(gains.values(), default=0) + TIE):
                gains[resource] = self.gain(resource)
        return gains


def launches_of(statistics: dict[str, Any], kernel: str) -> list[dict[str, Any]]:
    return [each for each in statistics["kernels"] if each["name"] == kernel and each["timed"]]


def suite_arguments(options: argparse.Namespace) -> dict[str, list[str]]:
    """What follows 'heddle run --config NAME' for each workload."""
    choice = ["--size", options.size, "--config", options.config, "--filter", options.filter]
    listed = run(options.heddle, "suite", options.suite, "--list", *choice).stdout
    rows = (line.split("\t") for line in listed.splitlines())
    return {label.split("/")[0]: shlex.split(command)[4:] for label, _, command in rows}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="keeps the runs of one config and size")
    parser.add_argument("--config", default="h100", help="one of the suite's configs")
    parser.add_argument("--set", action="append", default=[], help="changes it: KEY=VALUE")
    parser.add_argument("--size", default="quick", help="one of the suite's sizes")
    parser.add_argument("--filter", default="*", help="a shell pattern for WORKLOAD/CONFIG")
    parser.add_argument("--stop-after", metavar="N", help="simulate only the first N launches")
    parser.add_argument("--exhaustive", action="store_true", help="skip no resource by its bound")
    parser.add_argument("--suite", type=Path, default=ROOT / "workloads/suite.yaml")
    parser.add_argument("--heddle", type=Path, default=ROOT / "build/heddle")
    options = parser.parse_args()
    stop = ["--stop-after", options.stop_after] if options.stop_after else []
    config = ["--config", options.config, *(f"--set={change}" for change in options.set)]
    held = []
    for name, arguments in suite_arguments(options).items():
        folder = options.folder.resolve() / name
        workload = Workload(options.heddle.resolve(), folder, config, stop + arguments)
        verdict = workload.verdict()
        cause = verdict.split(", with ")[0]
        named = next((RESOURCE_OF[words] for words in RESOURCE_OF if words in cause), None)
        gains = workload.gains(named, options.exhaustive)
        best = max(gains, key=lambda resource: gains[resource])
        # A verdict that names nothing to double does not hold.
        held.append(named in gains and gains[named] >= gains[best] - TIE)
        gain = f"{gains[named]:.0%}" if named in gains else "nothing to double"
        result = "holds" if held[-1] else "FAILS"
        print(
            f"{result} {name}: {verdict} ({gain}); best is {best} ({gains[best]:.0%})", flush=True
        )
    print(f"The verdict holds for {sum(held)} of {len(held)} simulated workloads.")


if __name__ == "__main__":
    main()
