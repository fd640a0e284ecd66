"""Measures the lexing and parsing kernels on simulated GPUs, for docs/parsing-study.md.

The prose is written in that page. Each function here draws one section's figures, and returns its
tables by the names of their markers.
"""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import parsing_plots as plots
from marked_page import rewrite_blocks
from parsing_runs import (
    ROOT,
    SCRATCH,
    SPECS,
    Launches,
    heddle,
    ptx_spec_with_words,
    real_ptx,
    real_ptx_unit,
    repeat,
    simulate,
)

PAGE = ROOT / "docs/parsing-study.md"
FIGURES = ROOT / "docs/parsing-study"
GPUS = ["p100", "v100", "h100"]
MB = 1_000_000
FULL = 32 * MB
SWEEP = 8 * MB

Blocks = dict[str, str]
RunsByGpu = dict[str, dict[int, Launches]]


def table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [head, ["---"] + ["---:"] * (len(head) - 1), *rows]
    return "".join("| " + " | ".join(map(str, line)) + " |\n" for line in lines)


def inputs() -> Blocks:
    rows = [["Real PTX, before it is repeated", len(real_ptx_unit()) // 1000]]
    return {"inputs": table(["Text", "kB"], rows)}


def throughput() -> Blocks:
    runs = {gpu: simulate(real_ptx(FULL), gpu=gpu) for gpu in GPUS}
    rows = [
        [
            gpu,
            f"{run.microseconds:.0f}",
            f"{run.rate:.0f}",
            f"{run.occupancy:.0%}",
            f"{run.instructions_a_byte:.1f}",
            f"{run.dram_bytes_a_byte:.1f}",
        ]
        for gpu, run in runs.items()
    ]
    head = [
        f"GPU, on {FULL // MB} MB",
        "µs",
        "GB/s",
        "Achieved occupancy",
        "PTX instructions a byte",
        "DRAM bytes a byte",
    ]
    whole = simulate(real_ptx(FULL), "--payloads", "--structure")
    lexing, payloads, parsing = whole.stages()
    stages = {
        "Lexing": lexing,
        "With payloads": whole.only(lexing.entries + payloads.entries),
        "With the parsing kernels": whole.only(lexing.entries + parsing.entries),
        "With both": whole,
    }
    stage_rows = [
        [name, len(run.entries), f"{run.microseconds:.0f}", f"{run.rate:.0f}"]
        for name, run in stages.items()
    ]
    stage_head = [f"Stages, on {FULL // MB} MB", "Launches", "µs", "GB/s"]
    return {"throughput": table(head, rows), "stages": table(stage_head, stage_rows)}


def kernels() -> Blocks:
    by_gpu = {
        gpu: simulate(real_ptx(SWEEP), "--payloads", "--structure", gpu=gpu).by_kernel()
        for gpu in GPUS
    }
    plots.plot_kernels(FIGURES / "kernels.svg", by_gpu)
    plots.plot_stalls(FIGURES / "stalls.svg", by_gpu)

    def commonest_stall(run: Launches) -> str:
        stalls = run.warp_states()
        del stalls["issuing"]
        return max(stalls, key=lambda state: stalls[state]).replace("_", " ")

    times, stalls = [], []
    for name in by_gpu["h100"]:
        runs = [by_gpu[gpu][name] for gpu in GPUS]
        microseconds = [f"{run.microseconds:.1f}" for run in runs]
        times.append([f"`{name}`", *microseconds, *(f"{run.occupancy:.0%}" for run in runs)])
        stalls.append([f"`{name}`", *map(commonest_stall, runs)])
    columns = [f"{gpu}, {unit}" for unit in ("µs", "occupancy") for gpu in GPUS]
    return {
        "kernels": table([f"Kernel, on {SWEEP // MB} MB", *columns], times),
        "stalls": table(["Kernel", *GPUS], stalls),
    }


def sweep_table(parameter: str, lines: RunsByGpu, *more_rows: list[str]) -> str:
    """A column for each value of the parameter, and a row of rates for each GPU."""
    head = [parameter, *(f"{value:,}" for value in lines["h100"])]
    rates = [
        [f"{gpu}, GB/s", *(f"{run.rate:.1f}" for run in runs.values())]
        for gpu, runs in lines.items()
    ]
    return table(head, [*rates, *more_rows])


def growth() -> Blocks:
    sizes = {
        gpu: {kb: simulate(real_ptx(kb * 1000), gpu=gpu) for kb in (32, 320, 3200, 32_000)}
        for gpu in GPUS
    }
    sms = {
        count: simulate(real_ptx(SWEEP), "--set", f"sm.count={count}")
        for count in (8, 16, 32, 64, 132)
    }
    plots.plot_sweeps(FIGURES / "growth.svg", {"Input, kB": sizes, "SMs": {"h100": sms}})
    h100, v100 = sizes["h100"].values(), sizes["v100"].values()
    fewest = sms[min(sms)]
    return {
        "sizes": sweep_table(
            "Input, kB",
            sizes,
            ["h100, µs", *(f"{run.microseconds:.0f}" for run in h100)],
            ["v100, PTX instructions a byte", *(f"{run.instructions_a_byte:.1f}" for run in v100)],
            ["v100, DRAM bytes a byte", *(f"{run.dram_bytes_a_byte:.1f}" for run in v100)],
        ),
        "sms": sweep_table(
            f"SMs, on {SWEEP // MB} MB",
            {"h100": sms},
            ["Speed-up", *(f"{run.rate / fewest.rate:.1f}" for run in sms.values())],
        ),
    }


def parameters() -> Blocks:
    def sweep(option: str, values: Sequence[int]) -> RunsByGpu:
        text = real_ptx(SWEEP)
        return {
            gpu: {value: simulate(text, option, str(value), gpu=gpu) for value in values}
            for gpu in ("v100", "h100")
        }

    chunks = sweep("--chunk", (16, 32, 64, 128, 256))
    blocks = sweep("--block", (64, 256, 1024))
    sweeps = {"Bytes in a chunk": chunks, "Threads in a block": blocks}
    plots.plot_sweeps(FIGURES / "parameters.svg", sweeps)
    return {
        "chunks": sweep_table(f"Bytes in a chunk, on {SWEEP // MB} MB", chunks),
        "blocks": sweep_table(f"Threads in a block, on {SWEEP // MB} MB", blocks),
    }


def grammars() -> Blocks:
    text = real_ptx(4 * MB)
    counts = Counter(re.findall(r"^\t([a-z]+)\.", text.decode(), re.MULTILINE))
    opcodes = [opcode for opcode, _ in counts.most_common()]
    specs = {
        "Words and signs": str(SPECS / "words.yaml"),
        "ptx": "ptx",
        "ptx, with 4 opcodes as rules": ptx_spec_with_words(opcodes[:4]),
        f"ptx, with {len(opcodes)} opcodes as rules": ptx_spec_with_words(opcodes),
    }
    runs = {name: simulate(text, spec=spec) for name, spec in specs.items()}
    record = b'{"id": 1234, "name": "a \\"b\\" c", "at": [-1.5e3, 0.25], "on": true, "up": null},\n'
    source = b"".join(path.read_bytes() for path in sorted(ROOT.glob("frontend/lexer/kernels/*")))
    for spec, unit in {"json": record, "c": source}.items():
        specs[spec] = spec
        runs[spec] = simulate((unit * (len(text) // len(unit))).ljust(len(text)), spec=spec)
    plots.plot_rates(FIGURES / "grammars.svg", runs)

    def row(name: str) -> list[str]:
        sizes = dict(
            line.split(": ", 1) for line in heddle("lexgen", "--describe", specs[name]).splitlines()
        )
        states, _, width = re.findall(r"\d+", sizes["forward"])
        return [name, states, width, sizes["lookahead"], sizes["kernels"], f"{runs[name].rate:.0f}"]

    head = [f"Spec, on {len(text) // MB} MB", "States", "Width", "Lookahead", "Kernels", "GB/s"]
    return {"grammars": table(head, map(row, specs))}


def worst_cases() -> Blocks:
    def lexed(size: int) -> dict[str, Launches]:
        return {
            "Real PTX": simulate(real_ptx(size)),
            "One comment": simulate(b"/*" + repeat(b'x "y"\n', size - 4) + b"*/"),
            "A token for each byte": simulate(repeat(b";,", size)),
            "aaaa… under a and a*b": simulate(b"a" * size, spec=str(SPECS / "lookahead.yaml")),
        }

    def parsed(size: int) -> dict[str, Launches]:
        whole = simulate(real_ptx(size), "--payloads", "--structure")
        lexing, _, parsing = whole.stages()
        braces = bytes(b"{}"[byte & 1] for byte in range(256))
        nested = b"{" * (size // 2) + b"}" * (size // 2)
        shuffled = random.Random(1).randbytes(size).translate(braces)
        return {
            "Real PTX": whole.only(lexing.entries + parsing.entries),
            "{{{…}}}": simulate(nested, "--structure"),
            "{ and } at random": simulate(shuffled, "--structure"),
        }

    def costs(runs: Callable[[int], dict[str, Launches]], name: str) -> str:
        full, tenth = runs(FULL), runs(FULL // 10)
        plots.plot_rates(FIGURES / f"{name}.svg", full)
        rows = [
            [
                case.replace("*", r"\*"),
                f"{run.rate:.0f}",
                f"{full['Real PTX'].rate / run.rate:.2f}",
                f"{run.microseconds / tenth[case].microseconds:.1f}",
            ]
            for case, run in full.items()
        ]
        columns = ["GB/s", "Cost a byte, against real PTX", "Time, against a tenth of the input"]
        return table([f"Input, {FULL // MB} MB", *columns], rows)

    return {
        "worst-cases": costs(lexed, "worst-cases"),
        "worst-nesting": costs(parsed, "worst-nesting"),
    }


def baseline() -> Blocks:
    size = 32_000
    rows = []
    runs: dict[str, Launches] = {}
    for gpu in GPUS:
        alone = simulate(real_ptx(size), "--sequential", gpu=gpu)
        parallel = simulate(real_ptx(FULL), gpu=gpu)
        runs |= {f"{gpu}, one thread": alone, f"{gpu}, parallel": parallel}
        cycles = alone.total("cycles") / alone.input_bytes
        rows.append(
            [gpu, f"{alone.rate * 1000:.1f}", f"{cycles:.0f}", f"{parallel.rate / alone.rate:,.0f}"]
        )
    plots.plot_rates(FIGURES / "baseline.svg", runs, scale="log")
    head = [
        "GPU",
        f"One thread on {size // 1000} kB, MB/s",
        "Cycles a byte",
        f"Speed-up of the parallel kernels on {FULL // MB} MB",
    ]
    return {"baseline": table(head, rows)}


def main() -> None:
    SCRATCH.mkdir(exist_ok=True)
    FIGURES.mkdir(parents=True, exist_ok=True)
    blocks: Blocks = {}
    sections = [inputs, throughput, kernels, growth, parameters, grammars, worst_cases, baseline]
    for section in sections:
        blocks |= section()
    rewrite_blocks(PAGE, blocks)


if __name__ == "__main__":
    main()
