"""Writes the inputs of tools/benchmarks/commands. None of them is one that Heddle was tuned on."""

import json
import random
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from measuring import BUILD, ROOT

HERE = Path(__file__).resolve().parent
NVCC = ROOT / ".toolchain/cuda/bin/nvcc"
PROGRAMS = ("lennard_jones", "fft", "attention")


@dataclass
class Size:
    text_bytes: int  # of C and of JSON
    ptx_copies: int  # of the kernels of PROGRAMS
    launches: int  # of different kernels, in the manifest
    calls: int  # of each kind of CUDA call
    points: int  # in a suite or a study
    rules: int  # in a config or a lexer's spec


SIZES = {
    "small": Size(text_bytes=20_000, ptx_copies=1, launches=1, calls=10, points=10, rules=10),
    "large": Size(
        text_bytes=20_000_000, ptx_copies=60, launches=200, calls=20_000, points=2_000, rules=1_000
    ),
}


def run(*command: str | Path, folder: Path) -> None:
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


def compile_kernels(folder: Path) -> tuple[str, str]:
    """Returns a module's header, and a body with the kernels of all the programs."""
    header, body = "", ""
    for name in PROGRAMS:
        source = ROOT / f"workloads/regression/{name}.cu"
        run(NVCC, "-arch=sm_90", "-ptx", source, folder=folder)
        ptx = (folder / f"{name}.ptx").read_text()
        header, end, rest = ptx.partition(".address_size 64\n")
        header += end
        body += renamed(rest, name)
    return header, body


def renamed(body: str, suffix: str) -> str:
    return re.sub(r"(?<![\w$%.])(_Z\w+|\$str[\w$]*|__cudart\w+)", rf"\1_{suffix}", body)


def system_headers() -> Iterator[str]:
    for path in sorted(Path("/usr/include").glob("**/*.h")):
        text = path.read_bytes()
        if text.isascii() and text.endswith(b"\n"):
            yield text.decode()


def json_records() -> Iterator[str]:
    chooser = random.Random(1)
    while True:
        record = {
            "id": chooser.randrange(10**9),
            "title": " ".join(
                f"w{chooser.randrange(10**4):x}" for _ in range(chooser.randrange(9))
            ),
            "place": [round(chooser.uniform(-180, 180), 6) for _ in range(2)],
            "tags": [{"on": chooser.random() < 0.5} for _ in range(chooser.randrange(4))],
        }
        yield json.dumps(record, indent=2)


def write_joined(
    path: Path, parts: Iterator[str], size: int, ends: str = "", comma: str = ""
) -> None:
    """Writes part by part, since this process's peak memory would count as its children's."""
    with path.open("w") as file:
        file.write(ends[:1] + next(parts))
        for part in parts:
            if file.tell() >= size:
                break
            file.write(comma + part)
        file.write(ends[1:])


def write_modules(folder: Path, size: Size, header: str, body: str) -> None:
    for name, text in {"module": body, "mistakes": body.replace("add.s64", "add.s46")}.items():
        with (folder / f"{name}.ptx").open("w") as file:
            file.write(header)
            for copy in range(size.ptx_copies):
                file.write(renamed(text, str(copy)))
    run(BUILD / "heddle", "pack", "module.ptx", folder=folder)


def write_manifest(folder: Path, size: Size) -> None:
    ptx = (ROOT / "workloads/examples/saxpy.ptx").read_text()
    header, end, body = ptx.partition(".address_size 64\n")
    names = [f"saxpy{number}" for number in range(size.launches)]
    kernels = "".join(body.replace("saxpy", name) for name in names)
    (folder / "kernels.ptx").write_text(header + end + kernels)
    manifest = {
        "module": "kernels.ptx",
        "params": {"n": 16384},
        "buffers": {name: {"type": "f32", "count": "n", "fill": "index"} for name in "xy"},
        "launches": [
            {"kernel": name, "grid": "n ceildiv 256", "block": 256, "args": ["n", 2.0, "x", "y"]}
            for name in names
        ],
    }
    (folder / "manifest.yaml").write_text(json.dumps(manifest))


def write_settings(folder: Path, size: Size) -> None:
    saxpy = str(ROOT / "workloads/examples/saxpy.yaml")
    latencies = list(range(1, size.points // 2 + 1))
    operations = {f"OP{number}": {"latency": 4} for number in range(size.rules)}
    words = [{"token": f"word{n}", "regex": f"k{n * 7919:x}"} for n in range(size.rules)]
    files = {
        "study": {"grid": {"l1.latency": latencies, "n": [1024, 2048]}, "workloads": [saxpy]},
        "suite": {
            "configs": ["h100", "v100"],
            "workloads": {f"w{n}": {"manifest": saxpy, "params": {"n": n}} for n in latencies},
        },
        "config": {"extends": "h100", "machine_ops": operations},
        "spec": {"rules": [*words, {"token": "name", "regex": "[a-z][a-z0-9]*"}]},
    }
    for name, content in files.items():
        (folder / f"{name}.yaml").write_text(json.dumps(content))


def write_statistics(folder: Path, size: Size) -> None:
    heddle = (BUILD / "heddle", "run", "--threads", "1", "--stats")
    run(*heddle, "launches.json", "--", "../cuda_calls", "launch", str(size.calls), folder=folder)
    run(*heddle, "profile.json", "--profile", "manifest.yaml", folder=folder)


def write_inputs(root: Path) -> None:
    """Does nothing if the folder has them already."""
    if (root / "complete").exists():
        return
    root.mkdir(parents=True, exist_ok=True)
    run(NVCC, "-arch=sm_90", HERE / "cuda_calls.cu", "-o", "cuda_calls", folder=root)
    library = (f"-I{ROOT / 'frontend/c'}", f"-L{BUILD / 'frontend'}", "-lheddle-ptx")
    run("cc", "-O2", HERE / "c_api_user.c", *library, "-o", "c_api_user", folder=root)
    header, body = compile_kernels(root)
    for name, size in SIZES.items():
        folder = root / name
        folder.mkdir(exist_ok=True)
        write_modules(folder, size, header, body)
        write_joined(folder / "text.c", system_headers(), size.text_bytes)
        write_joined(folder / "text.json", json_records(), size.text_bytes, "[]", ",\n")
        write_manifest(folder, size)
        write_settings(folder, size)
        write_statistics(folder, size)
    (root / "complete").touch()
