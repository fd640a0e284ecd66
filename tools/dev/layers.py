"""Checks that folders include each other only in the order that docs/architecture.md gives.

The page's table lists the layers, and each may include only those in earlier rows. Inside a layer
any order will do, but no folder may include itself through others.
"""

import graphlib
import re
import sys
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path, PurePath
from typing import NamedTuple

PAGE = Path("docs/architecture.md")
LAYER_ROW = re.compile(r"^\| `([\w/.]+(?:/|\.h))` \|", re.MULTILINE)
INCLUDE = re.compile(r'\s*#\s*include\s*"([^"]+)"')
SOURCE_SUFFIXES = (".c", ".cc", ".h", ".cu", ".cuh")
PRODUCT = ("isa", "frontend", "sim", "tools")


class Include(NamedTuple):
    source: Path
    line: int
    header: Path

    def __str__(self) -> str:
        return f"{self.source}:{self.line}: includes {self.header}"


def includes_in(root: Path, source: Path) -> Iterator[Include]:
    for number, line in enumerate((root / source).read_text(encoding="utf-8").splitlines(), 1):
        if match := INCLUDE.match(line):
            places = (root / source.parent / match[1], root / match[1])
            if found := next((place for place in places if place.is_file()), None):
                yield Include(source, number, found.resolve().relative_to(root))


def order_problems(
    layers: list[Path], sources: list[Path], includes: list[Include]
) -> Iterator[str]:
    def layer_of(path: Path) -> Path | None:
        return next((layer for layer in layers if path.is_relative_to(layer)), None)

    for folder in sorted({source.parent for source in sources if layer_of(source) is None}):
        yield f"{folder}: has no row in the table of layers in {PAGE}"
    for include in includes:
        user, used = layer_of(include.source), layer_of(include.header)
        if user and (used is None or layers.index(used) > layers.index(user)):
            yield f"{include}, but {user} may include only the layers before it in {PAGE}"


def find_cycle(includes: list[Include], depth: int) -> list[Include]:
    """Takes each folder at `depth` as a whole, with the folders below it."""
    graph: dict[PurePath, dict[PurePath, Include]] = {}
    for include in includes:
        user = PurePath(*include.source.parent.parts[:depth])
        used = PurePath(*include.header.parent.parts[:depth])
        if user != used:
            graph.setdefault(user, {}).setdefault(used, include)
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return [graph[user][used] for user, used in pairwise(reversed(error.args[1]))]
    return []


def problems(root: Path) -> Iterator[str]:
    layers = [Path(name) for name in LAYER_ROW.findall((root / PAGE).read_text(encoding="utf-8"))]
    for layer in layers:
        if not (root / layer).exists():
            yield f"{PAGE}: there is no {layer}"
    sources = sorted(
        path.relative_to(root)
        for top in PRODUCT
        for path in (root / top).rglob("*")
        if path.suffix in SOURCE_SUFFIXES
    )
    includes = [include for source in sources for include in includes_in(root, source)]
    yield from order_problems(layers, sources, includes)
    for depth in range(1, max(len(source.parts) for source in sources)):
        if cycle := find_cycle(includes, depth):
            yield "\n  ".join(["These folders include each other:", *map(str, cycle)])
            return


def main() -> int:
    found = list(problems(Path.cwd().resolve()))
    for problem in found:
        print(problem)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
