"""Inputs for the parsing study, and runs of the lexer's kernels on the simulator."""

import hashlib
import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent.parent
HEDDLE = ROOT / "build/heddle"
SCRATCH = ROOT / "build/parsing-study"
SPECS = Path(__file__).resolve().parent / "parsing_specs"


@dataclass(frozen=True)
class Launches:
    """Some of a run's launches, as `--stats` gives them, and their combined figures."""

    entries: list[dict[str, Any]]
    input_bytes: int
    warps_per_sm: int

    def total(self, key: str) -> float:
        return float(sum(entry[key] for entry in self.entries))

    @property
    def microseconds(self) -> float:
        return self.total("time_ns") / 1000

    @property
    def rate(self) -> float:
        """GB/s of input."""
        return self.input_bytes / self.total("time_ns")

    @property
    def occupancy(self) -> float:
        return self.total("warp_cycles") / self.total("active_sm_cycles") / self.warps_per_sm

    @property
    def dram_bytes_a_byte(self) -> float:
        return (self.total("dram_read_bytes") + self.total("dram_write_bytes")) / self.input_bytes

    @property
    def instructions_a_byte(self) -> float:
        """PTX instructions for each byte of input, counting all 32 lanes of a warp."""
        return self.total("warp_instructions") * 32 / self.input_bytes

    def warp_states(self) -> dict[str, float]:
        cycles = self.total("warp_cycles")
        return {
            state: sum(entry["warp_states"][state] for entry in self.entries) / cycles
            for state in self.entries[0]["warp_states"]
        }

    def only(self, entries: list[dict[str, Any]]) -> "Launches":
        return Launches(entries, self.input_bytes, self.warps_per_sm)

    def by_kernel(self) -> dict[str, "Launches"]:
        names = dict.fromkeys(entry["name"] for entry in self.entries)
        return {name: self.only([e for e in self.entries if e["name"] == name]) for name in names}

    def stages(self) -> tuple["Launches", "Launches", "Launches"]:
        """Splits a run of one window into its lexing, payload and parsing kernels."""
        names = [entry["name"] for entry in self.entries]
        payloads, parsing = names.index("writeTokens") + 1, names.index("summariseGroups")
        entries = self.entries
        return (
            self.only(entries[:payloads]),
            self.only(entries[payloads:parsing]),
            self.only(entries[parsing:]),
        )


def repeat(unit: bytes, size: int) -> bytes:
    return (unit * (size // len(unit) + 1))[:size]


def real_ptx_unit() -> bytes:
    return b"".join(path.read_bytes() for path in sorted(ROOT.glob("build/frontend/lexer/*.ptx")))


def real_ptx(size: int) -> bytes:
    """nvcc's output for the lexer's own kernels, repeated, and cut at the end of a line."""
    text = repeat(real_ptx_unit(), size)
    return text[: text.rindex(b"\n")].ljust(size, b"\n")


def ptx_spec_with_words(words: list[str]) -> str:
    """Writes PTX's spec with a rule for each word, which puts keywords into the DFA."""
    rules = "".join(f"  - {{token: {word}, regex: {word}}}\n" for word in words)
    spec = (ROOT / "frontend/lexer/specs/ptx.yaml").read_text()
    path = SCRATCH / f"ptx-{len(words)}-words.yaml"
    path.write_text(spec.replace("rules:\n", "rules:\n" + rules))
    return str(path)


def heddle(*arguments: str) -> str:
    done = subprocess.run([HEDDLE, *arguments], capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"heddle {' '.join(arguments)} failed:\n{done.stderr}")
    return done.stdout


def simulate(text: bytes, *options: str, spec: str = "ptx", gpu: str = "h100") -> Launches:
    """Runs `heddle lex --count`, unless this build has already made the very same run."""
    key = hashlib.sha256(repr((options, spec, gpu)).encode() + text)
    for path in [HEDDLE, *sorted(ROOT.glob("configs/**/*.yaml")), *sorted(SPECS.iterdir())]:
        key.update(path.read_bytes())
    stats = SCRATCH / f"{key.hexdigest()[:16]}.json"
    if not stats.exists():
        print(f"{gpu}: {len(text):,} bytes, {Path(spec).stem}", *options, file=sys.stderr)
        source = SCRATCH / "input"
        source.write_bytes(text)
        command = ["lex", "--count", "--spec", spec, str(source)]
        fresh = SCRATCH / "stats.json"
        simulated = ["--engine", "sim", "--config", gpu, "--stats", str(fresh), *options]
        simulated += ["--threads", "1"]
        if heddle(*command, *simulated) != heddle(*command):
            sys.exit(f"the simulated GPU and the CPU count different tokens in {source}")
        fresh.rename(stats)
    run = json.loads(stats.read_text())
    return Launches(run["kernels"], len(text), run["config"]["sm"]["max_threads"] // 32)
