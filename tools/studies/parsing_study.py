"""Measures the lexing and parsing kernels on simulated GPUs, and writes docs/parsing-study.md."""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import parsing_plots as plots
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

FIGURES = ROOT / "docs/parsing-study"
GPUS = ["p100", "v100", "h100"]
MB = 1_000_000
FULL = 32 * MB
SWEEP = 8 * MB


def table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [head, ["---"] + ["---:"] * (len(head) - 1), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def figure(name: str, description: str) -> str:
    return f"![{description}](parsing-study/{name}.svg)"


def introduction() -> str:
    return f"""# Parsing on a GPU: a study

How fast are [the lexing and parsing kernels](lexer-kernels.md), and what limits them?

**Every figure on this page is simulated.** None was measured on a GPU, and the p100 config is
uncalibrated. A rate is bytes of input over the kernels' own time, in GB/s (10⁹ bytes). Copies to
and from the host, the host's own work and the cost of each launch are left out. The text has just
been copied in, so as much of it as fits starts in the L2.

`tools/parsing-study` runs it all again and rewrites this page, so make changes in
`tools/studies/parsing_study.py`. Each run is `heddle lex --engine sim --count --stats`, and its
token count is checked against the CPU's. "Real PTX" is nvcc's output for the lexer's own kernels,
{len(real_ptx_unit()) // 1000} kB, repeated. Unless a section says otherwise, the GPU is h100
and the spec, chunk size and block size are the defaults."""


def throughput() -> str:
    runs = {gpu: simulate(real_ptx(FULL), gpu=gpu) for gpu in GPUS}
    rows = [
        [
            gpu,
            f"{run.microseconds:.0f}",
            f"{run.rate:.0f}",
            f"{run.occupancy:.0%}",
            f"{run.total('warp_instructions') * 32 / FULL:.1f}",
            f"{run.dram_bytes_a_byte:.1f}",
        ]
        for gpu, run in runs.items()
    ]
    head = [
        "GPU",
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
    return f"""## Throughput

Lexing {FULL // MB} MB of real PTX: every kernel that it takes to write the tokens' kinds, offsets
and lengths to device memory. Instructions are counted for all 32 lanes of a warp.

{table(head, rows)}

The later stages, for the same text on h100:

{table(["Stages", "Launches", "µs", "GB/s"], stage_rows)}"""


def kernels() -> str:
    by_gpu = {
        gpu: simulate(real_ptx(SWEEP), "--payloads", "--structure", gpu=gpu).by_kernel()
        for gpu in GPUS
    }
    plots.plot_kernels(FIGURES / "kernels.svg", by_gpu)
    plots.plot_stalls(FIGURES / "stalls.svg", by_gpu)

    def cell(run: Launches) -> str:
        stalls = run.warp_states()
        del stalls["issuing"]
        worst = max(stalls, key=lambda state: stalls[state]).replace("_", " ")
        return f"{run.microseconds:.1f} µs, {run.occupancy:.0%}, {worst}"

    rows = [[f"`{name}`", *(cell(by_gpu[gpu][name]) for gpu in GPUS)] for name in by_gpu["h100"]]
    return f"""## Each kernel

For {SWEEP // MB} MB of real PTX with payloads and structure: time, achieved occupancy, and what
warps most often wait for. A kernel's launches are added up. Occupancy counts only SMs that hold a
block, so a small kernel's says little.

{table(["Kernel", *GPUS], rows)}

{figure("kernels", "Throughput and occupancy of each kernel")}

{figure("stalls", "What each kernel's warps spend their cycles on")}"""


def sweep_table(parameter: str, lines: dict[str, dict[int, Launches]]) -> str:
    head = [parameter, *(f"{value:,}" for value in lines["h100"])]
    return table(
        head,
        [
            [f"{gpu}, GB/s", *(f"{run.rate:.1f}" for run in runs.values())]
            for gpu, runs in lines.items()
        ],
    )


def sweep_section(name: str, sweeps: dict[str, dict[str, dict[int, Launches]]]) -> str:
    plots.plot_sweeps(FIGURES / f"{name}.svg", sweeps)
    tables = [sweep_table(parameter, lines) for parameter, lines in sweeps.items()]
    return "\n\n".join([*tables, figure(name, "Throughput against " + " and ".join(sweeps))])


def growth() -> str:
    sizes = {
        gpu: {kb: simulate(real_ptx(kb * 1000), gpu=gpu) for kb in (32, 320, 3200, 32_000)}
        for gpu in GPUS
    }
    sms = {
        count: simulate(real_ptx(SWEEP), "--set", f"sm.count={count}")
        for count in (8, 16, 32, 64, 132)
    }
    floor = sizes["h100"][32]
    small, large = sizes["v100"][3200], sizes["v100"][32_000]
    return f"""## Input size and SM count

A small text cannot fill the GPU: 32 kB takes {floor.microseconds:.0f} µs on h100, for
{len(floor.entries)} kernels in a row. The SM count is varied on {SWEEP // MB} MB, with the memory
system unchanged. From 8 to 132 SMs the rate grows {sms[132].rate / sms[8].rate:.1f} times.

On v100 the last tenfold step takes {large.microseconds / small.microseconds:.1f} times as long. The
instructions grow {large.total("warp_instructions") / small.total("warp_instructions"):.1f} times,
but the smaller text fits in the L2: DRAM traffic goes from {small.dram_bytes_a_byte:.1f} to
{large.dram_bytes_a_byte:.1f} bytes for each byte of input.

{sweep_section("growth", {"Input, kB": sizes, "SMs": {"h100": sms}})}"""


def parameters() -> str:
    def sweep(option: str, values: Sequence[int]) -> dict[str, dict[int, Launches]]:
        text = real_ptx(SWEEP)
        return {
            gpu: {value: simulate(text, option, str(value), gpu=gpu) for value in values}
            for gpu in ("v100", "h100")
        }

    sweeps = {
        "Bytes in a chunk": sweep("--chunk", (16, 32, 64, 128, 256)),
        "Threads in a block": sweep("--block", (64, 256, 1024)),
    }
    return f"""## Chunk size and block size

On {SWEEP // MB} MB. A longer chunk spreads the cost of the scans over more bytes, but leaves fewer
threads and sets their loads and stores further apart. A larger block copies the tables to shared
memory less often, but has more warps to wait for at its barriers.

{sweep_section("parameters", sweeps)}"""


def grammars() -> str:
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

    return f"""## Grammar complexity

On {len(text) // MB} MB: of real PTX, of one repeated record for json, and of the kernels' source
for c. What costs is not the number of states but the width, the most that are possible after any
one byte, and lookahead, which adds a backward pass. Keywords written as rules widen a spec; listed
under `keywords`, they do not.

{table(["Spec", "States", "Width", "Lookahead", "Kernels", "GB/s"], map(row, specs))}

{figure("grammars", "Throughput of each spec")}"""


def worst_cases() -> str:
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
        head = ["Input", "GB/s", "Cost a byte, against real PTX", "Cost, against a tenth as much"]
        return table(head, rows) + "\n\n" + figure(name, "Throughput on each of these inputs")

    return f"""## Worst cases

Lexing {FULL // MB} MB of each. The last column would be 10 for work that is exactly linear, and is
lower where fixed costs weigh on the smaller run.

{costs(lexed, "worst-cases")}

Lexing and parsing {FULL // MB} MB in which every byte is a bracket and ends a statement. That makes
22 bytes of results for each byte, about six times as many as PTX does.

{costs(parsed, "worst-nesting")}"""


def baseline() -> str:
    rows = []
    runs: dict[str, Launches] = {}
    for gpu in GPUS:
        alone = simulate(real_ptx(32_000), "--sequential", gpu=gpu)
        parallel = simulate(real_ptx(FULL), gpu=gpu)
        runs |= {f"{gpu}, one thread": alone, f"{gpu}, parallel": parallel}
        cycles = alone.total("cycles") / alone.input_bytes
        rows.append(
            [gpu, f"{alone.rate * 1000:.1f}", f"{cycles:.0f}", f"{parallel.rate / alone.rate:,.0f}"]
        )
    plots.plot_rates(FIGURES / "baseline.svg", runs, scale="log")
    return f"""## One thread

The baseline is a plain DFA on one GPU thread, with the same tables and the same output
(`--sequential`). It runs on 32 kB of real PTX, and is compared with the parallel kernels' rate on
{FULL // MB} MB.

{table(["GPU", "MB/s", "Cycles a byte", "The parallel kernels are faster by"], rows)}

{figure("baseline", "Throughput of one thread and of the parallel kernels")}"""


def main() -> None:
    SCRATCH.mkdir(exist_ok=True)
    FIGURES.mkdir(parents=True, exist_ok=True)
    sections = [
        introduction,
        throughput,
        kernels,
        growth,
        parameters,
        grammars,
        worst_cases,
        baseline,
    ]
    page = "\n\n".join(section() for section in sections) + "\n"
    (ROOT / "docs/parsing-study.md").write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()
