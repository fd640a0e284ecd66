"""Reads a kernel's instructions from ptxas's machine code, and from the decoder's listing."""

import json
import re
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

# The routines that ptxas calls only for rare operands, such as subnormal ones.
SLOW_PATH = re.compile(r"__cuda_\w*(slowpath|mediumpath|_full|(shfl|vote|warp|redux|match)sync)")
# On sm_80, a call that never returns takes the place of some branches out of long loops.
BRANCH_IN_DISGUISE = re.compile(r"CALL\.REL\.NOINC(?= `\(\.L_)")
MOVE_IN_DISGUISE = re.compile(r"HFMA2\.MMA R\d+, -RZ, RZ")
SASS_ACCESS = re.compile(r"(LDGSTS|LD|ST|ATOM|RED)([GSL]?)(\.|$)")
SASS_SPACES = {"G": "global", "S": "shared", "L": "local", "": "generic"}
KINDS = {"ld": "load", "ldu": "load", "st": "store", "atom": "atomic", "red": "atomic"}


class ToolError(Exception):
    pass


@dataclass(slots=True)
class Instruction:
    opcode: str
    line: int  # of the PTX that it came from
    writes: set[str]
    reads: set[str]
    access: str | None = None  # such as "load shared 16"
    target: int | None = None  # the index of the instruction that it branches to or calls
    falls_through: bool = True


@dataclass
class Kernel:
    """A kernel's instructions, followed by those of the functions that it calls."""

    instructions: list[Instruction] = field(default_factory=list)
    entry: int = 0
    registers: int = 0
    spills: bool = False


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    try:
        result = subprocess.run(command, capture_output=True, text=True, check=False)
    except FileNotFoundError as error:
        raise ToolError(f"cannot find {command[0]}; run tools/setup test") from error
    if result.returncode != 0:
        raise ToolError(f"{command[0]} failed:\n{result.stderr}")
    return result


def sass_access(opcode: str) -> str | None:
    match = SASS_ACCESS.match(opcode)
    if not match or match[1] == "LDGSTS":
        return None
    # Before Hopper, a reduction in global memory is spelt without its G.
    space = "global" if match[1] == "RED" else SASS_SPACES[match[2]]
    bits = re.search(r"\.[USF]?(8|16|64|128)\b", opcode)
    return f"{KINDS[match[1].lower()]} {space} {int(bits[1]) // 8 if bits else 4}"


def parse_sass(text: str, line: int, guard: str | None) -> Instruction:
    opcode, _, operands = text.partition(" ")
    first, _, rest = operands.partition(",")
    if MOVE_IN_DISGUISE.match(text):
        opcode = "MOV"
    if "[" in first:
        first, rest = "", operands
    width = 4 if ".128" in opcode else 2 if ".64" in opcode else 1
    writes = {str(int(n) + i) for n in re.findall(r"\bR(\d+)", first) for i in range(width)}
    ends = re.match(r"BRA(?!\.DIV|\.CONV)|BRX|EXIT|RET", opcode) and not re.search(r"P\d", first)
    return Instruction(
        opcode,
        line,
        writes,
        set(re.findall(r"\bR(\d+)", rest)),
        None if guard == "@!PT " else sass_access(opcode),
        falls_through=guard is not None or not ends,
    )


def link(name: str, sections: dict[str, str]) -> Kernel:
    """Reads the kernel's section, and those of the functions that it calls."""
    kernel = Kernel()
    labels: dict[str, int] = {}
    jumps: list[tuple[Instruction, str]] = []
    wanted = [name]
    for section in wanted:
        line = 0
        for text in sections[section].splitlines():
            if text.endswith(":"):
                labels[text[:-1]] = len(kernel.instructions)
            elif text.startswith("\t//## File"):
                line = int(text.partition(", line ")[2].split()[0])
            elif match := re.match(r"\s+/\*[0-9a-f]{4,}\*/\s+(@\S+ )?(.*?) ?;", text):
                each = parse_sass(BRANCH_IN_DISGUISE.sub("BRA", match[2]), line, match[1])
                kernel.instructions.append(each)
                target = re.search(r"^(?:BRA(?!\.DIV)|CALL).*`\((.*)\)", match[2])
                if target and SLOW_PATH.search(target[1]):
                    each.opcode = "CALL.SLOW"
                elif target:
                    jumps.append((each, target[1]))
                    if target[1] in sections and target[1] not in wanted:
                        wanted.append(target[1])
    for each, label in jumps:
        each.target = labels.get(label)
    return kernel


def compile_with_ptxas(ptx: Path, options: list[str]) -> tuple[str, str]:
    """Returns the disassembly, with PTX lines, and what ptxas said of each function."""
    with tempfile.TemporaryDirectory() as folder:
        cubin = Path(folder) / "module.cubin"
        said = run("ptxas", "-v", "-lineinfo", *options, "-o", cubin, ptx).stderr
        return run("nvdisasm", "--print-code", "--print-line-info-ptx", cubin).stdout, said


def kernels_of_ptxas(listing: str, said: str) -> dict[str, Kernel]:
    parts = re.split(r"^\.text\.(\S+):$", listing, flags=re.MULTILINE)
    sections = dict(zip(parts[1::2], parts[2::2], strict=True))
    kernels = {}
    for name, spilled, registers in re.findall(
        r"entry function '(\S+)'.*?(\d+) bytes spill stores.*?Used (\d+) reg", said, re.DOTALL
    ):
        kernel = kernels[name] = link(name, {f: f"{f}:{code}" for f, code in sections.items()})
        kernel.registers, kernel.spills = int(registers), spilled != "0"
    return kernels


def parse_uop(uop: dict[str, Any]) -> Instruction:
    access = uop.get("access")
    return Instruction(
        uop["op"],
        uop["lines"][0],
        set(uop["destinations"]),
        set(uop["sources"]),
        f"{access['kind']} {access['space']} {access['bytes']}" if access else None,
        uop.get("target"),
        "guard" in uop or not uop.get("ends_block"),
    )


def kernels_of_decoder(ptx: Path, heddle: Path, options: list[str]) -> dict[str, Kernel]:
    listing = json.loads(run(heddle, "dump", "--stage", "uops", "--json", *options, ptx).stdout)
    return {
        kernel["name"]: Kernel(
            [parse_uop(uop) for uop in kernel["uops"]],
            kernel["entry"],
            kernel["registers"],
            kernel["spill_bytes"] != 0,
        )
        for kernel in listing["kernels"]
    }
