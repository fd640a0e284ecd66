#!/usr/bin/env python3
"""Compares the CPU time and memory of `heddle check` with those of ptxas's parser.

The kernels of a PTX file from nvcc are repeated under new names up to the wanted size. The module
ends in a syntax error, so that ptxas stops once it has parsed it.
"""

import argparse
import itertools
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path


def enlarge(text: str, size: int, path: Path) -> None:
    kernels = list(re.finditer(r"^[\w. ]*\.entry ([\w$]+)\(.*?\n\n\}\n", text, re.M | re.S))
    if not kernels:
        sys.exit("the file has no kernel laid out as nvcc does it")
    with path.open("w") as out:
        out.write(text)
        for number, kernel in enumerate(itertools.cycle(kernels)):
            if out.tell() >= size:
                break
            # A kernel's own name starts those of its parameters.
            out.write(
                re.sub(rf"(?<![\w$]){re.escape(kernel[1])}(?=\(|_param_)", f"k{number}", kernel[0])
            )
        out.write("?\n")


def measure(command: list[str]) -> tuple[float, int]:
    """CPU seconds and peak bytes, for a run that reports the one error."""
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr
        errors = process.stderr.read()
        _, _, usage = os.wait4(process.pid, 0)
    if "'?'" not in errors.partition("\n")[0]:
        sys.exit(f"{command[0]} did not stop at the last line:\n{errors[:1000]}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--heddle", default="build/heddle")
    parser.add_argument("--ptxas", default=".toolchain/cuda/bin/ptxas")
    parser.add_argument("--megabytes", type=int, default=15)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()

    text = arguments.file.read_text()
    target = re.search(r"^\.target (\w+)", text, re.M)
    if not target:
        sys.exit("the file has no .target")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "large.ptx")
        enlarge(text, arguments.megabytes * 10**6, path)
        size = path.stat().st_size
        commands = {
            "ptxas": [arguments.ptxas, "-w", f"-arch={target[1]}", str(path), "-o", f"{path}.o"],
            "heddle check": [arguments.heddle, "check", str(path)],
        }
        runs = [[measure(c) for c in commands.values()] for _ in range(arguments.repeats)]
    best = [min(run[i] for run in runs) for i in range(len(commands))]
    for name, (seconds, peak) in zip(commands, best, strict=True):
        print(
            f"{name:13}{seconds:6.3f} CPU s {peak / size:6.1f} bytes for each of {size} input bytes"
        )
    print(f"heddle check takes 1/{best[0][0] / best[1][0]:.1f} of ptxas's time")


if __name__ == "__main__":
    main()
