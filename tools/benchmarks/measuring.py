"""Runs Heddle for the benchmarks, and prints their tables."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean, median_low
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"

# The argument that gives each program ten times its default work.
TENFOLD = {
    "saxpy": 10 << 21,
    "sgemm": 552,
    "reduce": 10 << 20,
    "stencil": 1619,
    "bfs": 10 << 16,
    "nbody": 307200,
}
# The same for the programs of other kinds.
WIDER_TENFOLD = {
    "chase": 3000000,
    "divergent": 10 << 16,
    "gather": 10 << 18,
    "grid_sync": 4000,
    "half_math": 10 << 18,
    "hot_atomics": 10 << 18,
    "launches": 50000,
    "mma_gemm": 2176,
    "texture": 2429,
    "wgmma_gemm": 2176,
}


@dataclass(order=True)
class Cost:
    cpu_seconds: float  # user and system, of the process and its children
    wall_seconds: float
    peak_mib: float
    output: bytes


@dataclass(order=True)
class Run:
    cost: Cost
    simulation_seconds: float
    total: dict[str, Any] = field(compare=False)
    host: dict[str, Any] = field(compare=False)

    @property
    def warp_instructions(self) -> int:
        return int(self.total["warp_instructions"])


def build(*targets: str) -> None:
    subprocess.run([ROOT / "tools/setup"], check=True, stdout=sys.stderr)
    subprocess.run(["ninja", "-C", BUILD, "product", *targets], check=True, stdout=sys.stderr)


def measure(command: list[str]) -> Cost:
    start = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{' '.join(command)} failed:\n{output.decode(errors='replace')}")
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return Cost(cpu_seconds, time.monotonic() - start, usage.ru_maxrss / 1024, output)


def run_heddle(command: str, arguments: list[str], heddle: Path = BUILD / "heddle") -> Run:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "stats.json"
        cost = measure([str(heddle), command, "--stats", str(path), *arguments])
        stats = json.loads(path.read_text())
    return Run(cost, stats["host"]["simulation_cpu_seconds"], stats["total"], stats["host"])


def command_of(program: str, arguments: list[str]) -> list[str]:
    return ["--", str(BUILD / "workloads" / program), *arguments]


def simulate(program: str, options: list[str], arguments: list[str], repeats: int) -> Run:
    """The run with the median CPU time."""
    runs = [run_heddle("run", options + command_of(program, arguments)) for _ in range(repeats)]
    for run in runs:
        if b"PASS" not in run.cost.output.splitlines():
            sys.exit(f"{program} did not print PASS:\n{run.cost.output.decode(errors='replace')}")
    return median_low(runs)


def print_table(
    title: str, columns: dict[str, str], rows: dict[str, list[float | None]], mean: bool = True
) -> None:
    """`columns` gives each heading's format. With `mean`, geometric means follow."""
    if mean:
        known = [list(filter(None, column)) for column in zip(*rows.values(), strict=True)]
        means: list[float | None] = [geometric_mean(column) if column else None for column in known]
        rows = {**rows, "geometric mean": means}
    width = max(map(len, rows))
    print(f"\n{title}\n{'':<{width}}" + "".join(f"  {heading}" for heading in columns))
    for name, values in rows.items():
        cells = (
            ("-" if value is None else form.format(value)).rjust(len(heading) + 2)
            for (heading, form), value in zip(columns.items(), values, strict=True)
        )
        print(f"{name:<{width}}{''.join(cells)}", flush=True)
