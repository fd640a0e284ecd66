"""Estimates how often each instruction of a kernel runs, alike for two compilations of one PTX.

Every loop of the PTX is taken to run TRIPS times, and both arms of every branch to run, as in a
divergent warp. A loop that was unrolled k times runs TRIPS / k times, and the code for its
remaining trips does not run. Nor do the slow paths for rare operands.
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass

from machine_code import Instruction, Kernel

TRIPS = 16
# Each copy of these PTX instructions is one machine instruction, so they tell how often a loop's
# body was repeated.
COUNTED_PTX = re.compile(
    r"\s*(@\S+\s+)?((ld|st)\.(global|shared|local)|(fma|add|sub|mul)\S*\.f(32|64)|shfl|bar|mma)"
)
COUNTED_OPCODE = re.compile(r"(LD|ST)[GSL]\b|[FD](FMA|ADD|MUL)|SHFL|BAR|.MMA")


@dataclass(frozen=True, eq=False)
class PtxLoop:
    lines: range
    parent: "PtxLoop | None"


class Ptx:
    """The loops of a PTX file, as the ranges of lines from a label to the last branch to it."""

    def __init__(self, text: str) -> None:
        self.lines = ["", *text.split("\n")]
        labels: dict[str, int] = {}
        ends: dict[int, int] = {}
        for number, line in enumerate(self.lines):
            if re.search(r"\.(entry|func)\b", line):
                labels = {}
            elif label := re.match(r"\s*([\w$]+):", line):
                labels[label[1]] = number
            elif (branch := re.search(r"\bbra\S*\s+([\w$]+)", line)) and branch[1] in labels:
                ends[labels[branch[1]]] = number
        self.loop_at: dict[int, PtxLoop] = {}
        for start, end in sorted(ends.items()):
            loop = PtxLoop(range(start, end + 1), self.loop_at.get(start))
            self.loop_at.update(dict.fromkeys(loop.lines, loop))

    def copies(self, loop: PtxLoop, instructions: list[Instruction]) -> int:
        """How many copies of the loop's own lines are among the instructions."""
        own = [each for each in instructions if self.loop_at.get(each.line) is loop]
        counted = [
            each
            for each in own
            if COUNTED_PTX.match(self.lines[each.line]) and COUNTED_OPCODE.match(each.opcode)
        ]
        # One line can give several instructions of a kind, but seldom several of every kind.
        fewest: dict[int, int] = {}
        for (line, _), count in Counter((e.line, e.opcode) for e in counted or own).items():
            fewest[line] = min(fewest.get(line, count), count)
        return sorted(fewest.values())[len(fewest) // (2 if counted else 4)] if fewest else 1


def successors(kernel: Kernel, index: int) -> list[int]:
    each = kernel.instructions[index]
    after = [index + 1] if each.falls_through and index + 1 < len(kernel.instructions) else []
    is_branch = each.target is not None and not each.opcode.startswith("CALL")
    return [*after, each.target] if is_branch and each.target is not None else after


class Function:
    """The instructions that can be reached from an entry without a call, and their loops."""

    def __init__(self, kernel: Kernel, entry: int) -> None:
        self.predecessors: dict[int, list[int]] = {entry: []}
        back_edges: dict[int, list[int]] = {}
        path = [(entry, iter(successors(kernel, entry)))]
        on_path = {entry}
        while path:
            index, rest = path[-1]
            to = next(rest, None)
            if to is None:
                on_path.remove(path.pop()[0])
                continue
            if to in on_path:
                back_edges.setdefault(to, []).append(index)
            elif to not in self.predecessors:
                path.append((to, iter(successors(kernel, to))))
                on_path.add(to)
            self.predecessors.setdefault(to, []).append(index)
        # Each loop is its last branch back, and its instructions.
        self.loops = [(max(ends), self.body(head, ends)) for head, ends in back_edges.items()]

    def body(self, head: int, ends: list[int]) -> set[int]:
        body, pending = {head}, list(ends)
        while pending:
            if (index := pending.pop()) not in body:
                body.add(index)
                pending += self.predecessors[index]
        return body


class Code:
    """One compilation of a kernel, with its loops matched to those of the PTX."""

    def __init__(self, kernel: Kernel, ptx: Ptx) -> None:
        self.kernel, self.ptx = kernel, ptx
        self.functions: dict[int, Function] = {}
        self.add_function(kernel.entry)
        self.unrolled: dict[PtxLoop, int] = {}
        self.main_loops: dict[PtxLoop, set[int]] = {}
        for function in self.functions.values():
            for end, body in function.loops:
                self.match(end, body)

    def add_function(self, entry: int) -> None:
        """Callees come before their callers in `functions`."""
        function = self.functions[entry] = Function(self.kernel, entry)
        for callee in self.calls(function).values():
            if callee not in self.functions:
                self.add_function(callee)
        self.functions[entry] = self.functions.pop(entry)

    def calls(self, function: Function) -> dict[int, int]:
        return {
            index: each.target
            for index in function.predecessors
            if (each := self.kernel.instructions[index]).opcode.startswith("CALL")
            and each.target is not None
        }

    def match(self, end: int, body: set[int]) -> None:
        """Of the machine's loops for one of the PTX, those that are unrolled most are the main."""
        instructions = [self.kernel.instructions[index] for index in body]
        loop = self.ptx.loop_at.get(self.kernel.instructions[end].line)
        # A loop within one PTX instruction, such as the retry of an atomic, runs once.
        if loop is None or 2 * len({each.line for each in instructions}) < min(
            len(loop.lines) / 4, 6
        ):
            return
        copies = self.ptx.copies(loop, instructions)
        if copies > self.unrolled.get(loop, 0):
            self.unrolled[loop], self.main_loops[loop] = copies, set()
        if copies == self.unrolled[loop]:
            self.main_loops[loop] |= body

    def total_copies(self, loop: PtxLoop | None) -> int:
        return 1 if loop is None else self.ptx.copies(loop, self.kernel.instructions)

    def weights(self, other: "Code") -> list[float]:
        instructions = self.kernel.instructions
        weights = [0.0] * len(instructions)
        for function in self.functions.values():
            for index in function.predecessors:
                weights[index] = 1
        for loop, body in self.main_loops.items():
            # Where the other code has no such loop, it has a copy for each trip.
            trips = TRIPS
            if loop not in other.main_loops:
                trips = max(other.total_copies(loop) // other.total_copies(loop.parent), 1)
            for index, each in enumerate(instructions):
                if index in body:
                    weights[index] *= trips / self.unrolled[loop]
                elif each.line in loop.lines and self.unrolled[loop] > 1:
                    weights[index] = 0
        for index, each in enumerate(instructions):
            if each.opcode == "CALL.SLOW":
                self.clear_block(index, weights)
        calls = defaultdict(float, {self.kernel.entry: 1.0})
        for entry, function in reversed(self.functions.items()):
            for index in function.predecessors:
                weights[index] *= calls[entry]
            for index, callee in self.calls(function).items():
                calls[callee] += weights[index]
        return weights

    def clear_block(self, call: int, weights: list[float]) -> None:
        """Clears the instructions that the branch around a slow path skips."""
        instructions = self.kernel.instructions
        for start in range(call - 1, max(call - 16, -1), -1):
            if (target := instructions[start].target) is not None and target > call:
                weights[start + 1 : target] = [0.0] * (target - start - 1)
                return
