#!/usr/bin/env python3
"""Prints "N passed, N failed" for Meson's test log, counting each GoogleTest case."""

import json
import re
import sys
from collections import Counter
from pathlib import Path

CASE = re.compile(r"\[ +(OK|FAILED|SKIPPED) +\] .* \(\d+ ms\)$", re.MULTILINE)


def count_cases(result: str, output: str) -> Counter[str]:
    cases = Counter(CASE.findall(output))
    if result not in ("OK", "SKIP"):
        # A crash or a timeout names no case.
        cases["FAILED"] = max(cases["FAILED"], 1)
    elif not cases:
        cases["OK" if result == "OK" else "SKIPPED"] = 1
    return cases


def main() -> None:
    total: Counter[str] = Counter()
    with Path(sys.argv[1]).open(encoding="utf-8") as log:
        for line in log:
            program = json.loads(line)
            total += count_cases(program["result"], program.get("stdout") or "")
    if total["SKIPPED"]:
        print(f"{total['SKIPPED']} skipped")
    print(f"{total['OK']} passed, {total['FAILED']} failed")


if __name__ == "__main__":
    main()
