#!/usr/bin/env python3
"""Runs the calibration programs on the simulator, and compares them with published measurements."""

import argparse
import os
import sys
from collections import Counter
from pathlib import Path
from statistics import fmean

from points import ROOT, Point, held_out, load_points
from simulate import Simulator

PAGE = ROOT / "docs/accuracy.md"
# The mean absolute errors, in percent, that Heddle aims to stay under.
GOALS = {"Hopper": 8.0, "A100": 12.0, "V100": 12.0}
FAMILY_GOAL = 20.0
QUICK_STEP = 4
WORST_LISTED = 12

Results = dict[Point, float]


def error(point: Point, results: Results) -> float:
    return 100 * (results[point] / point.measured - 1)


def mean_error(points: list[Point], results: Results) -> float:
    return fmean(abs(error(point, results)) for point in points)


def grouped(points: list[Point], field: str) -> dict[str, list[Point]]:
    groups: dict[str, list[Point]] = {}
    for point in points:
        groups.setdefault(getattr(point, field), []).append(point)
    return groups


def table(header: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def worst_points(results: Results) -> str:
    """A sentence that counts the worst points by family, and then a table of them."""
    worst = sorted(results, key=lambda point: -abs(error(point, results)))[:WORST_LISTED]
    families = Counter(point.family for point in worst).most_common()
    counts = ", ".join(f"{count} in {family}" for family, count in families)
    rows = [
        [f"`{point.command}`", point.gpu, point.family, f"{point.measured:g}"]
        + [f"{results[point]:.4g}", f"{error(point, results):+.0f}%"]
        for point in worst
    ]
    header = ["Point", "GPU", "Family", "Measured", "Simulated", "Error"]
    return f"These are the {len(worst)} worst points: {counts}.\n\n{table(header, rows)}"


def report(results: Results, hidden: set[Point]) -> str:
    def cell(points: list[Point]) -> str:
        return f"{mean_error(points, results):.1f}%" if points else ""

    def cells(points: list[Point]) -> list[str]:
        fitted = [point for point in points if point not in hidden]
        unfitted = [point for point in points if point in hidden]
        return [str(len(points)), cell(fitted), cell(unfitted), cell(points)]

    generations = grouped(list(results), "generation")
    columns = ["Points", "Fitted", "Held out", "All"]
    by_family = [
        [name, family, *cells(members)]
        for name, points in generations.items()
        for family, members in grouped(points, "family").items()
    ]
    return "\n".join(
        [
            table(["GPU", *columns], [[name, *cells(of)] for name, of in generations.items()]),
            table(["GPU", "Family", *columns], by_family),
            worst_points(results),
        ]
    )


def missed_goals(results: Results) -> list[str]:
    points = [point for point in results if point.generation in GOALS]
    groups = [(name, of, GOALS[name]) for name, of in grouped(points, "generation").items()]
    groups += [(name, of, FAMILY_GOAL) for name, of in grouped(points, "family").items()]
    return [
        f"{name}: the mean error is {mean_error(members, results):.1f}%, over {goal:g}%"
        for name, members, goal in groups
        if mean_error(members, results) > goal
    ]


def write_docs(results: Results, hidden: set[Point]) -> None:
    sys.path.append(str(ROOT / "tools/studies"))
    from marked_page import rewrite_blocks
    from plots import draw_all

    draw_all(results, hidden, PAGE.parent / "figures")
    rewrite_blocks(PAGE, {"errors": report(results, hidden)})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build folder")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--quick", action="store_true", help=f"one point in {QUICK_STEP}")
    parser.add_argument("--fitted", action="store_true", help="leave out the held-out points")
    parser.add_argument("--match", default="", help="only points whose config and command hold it")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--list", action="store_true", help="print every point")
    parser.add_argument("--write-docs", action="store_true", help="rewrite the tables and plots")
    options = parser.parse_args()
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")
    if options.write_docs and (options.quick or options.fitted or options.match or options.set):
        parser.error("--write-docs needs all points on the shipped configs")

    points = load_points()
    hidden = held_out(points)
    if options.fitted or options.quick:
        points = [point for point in points if point not in hidden]
    if options.quick:
        points = [one for of in grouped(points, "family").values() for one in of[::QUICK_STEP]]
    points = [point for point in points if options.match in f"{point.config} {point.command}"]
    if not points:
        parser.error(f"no point matches '{options.match}'")

    results = Simulator(options.build.resolve(), options.set).run_all(points, options.jobs)
    for point in points if options.list else []:
        figures = f"{point.measured:g}\t{results[point]:.4g}\t{error(point, results):+.1f}%"
        print(f"{point.config}\t{point.command}\t{figures}")
    print(report(results, hidden))
    if options.write_docs:
        write_docs(results, hidden)
    missed = [] if options.match else missed_goals(results)
    for line in missed:
        print(line, file=sys.stderr)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
