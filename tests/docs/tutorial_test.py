"""The steps of docs/tutorial.md work, and what it and the README say of them is true."""

import json
import re
import shlex
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
HEDDLE = Path(sys.argv.pop(1)).resolve()
PROGRAM = Path(sys.argv.pop(1)).resolve()
TUTORIAL = (ROOT / "docs/tutorial.md").read_text()
README = (ROOT / "README.md").read_text()
DIAGNOSIS = re.compile(r"^\w+ is bound by .*", re.MULTILINE)
MIB = 1024**2


def blocks(page, language):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    return [text for name, text in found if name == language]


def cycles_in(summary):
    return int(re.search(r"^  cycles +([\d,]+)", summary, re.MULTILINE)[1].replace(",", ""))


class Tutorial(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        """Runs the page's `heddle` commands. The build has already run its `nvcc` command."""
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        (cls.folder / "row_sums").symlink_to(PROGRAM)
        commands = map(shlex.split, "".join(blocks(TUTORIAL, "sh")).splitlines())
        cls.slow, cls.fast, cls.diff, cls.cold = (
            subprocess.check_output(
                [HEDDLE, *words[1:]], cwd=cls.folder, stderr=subprocess.STDOUT, text=True
            )
            for words in commands
            if words[0] == "heddle"
        )
        cls.slow_total, cls.fast_total = (
            json.loads((cls.folder / name).read_text())["total"]
            for name in ("slow.json", "fast.json")
        )

    def test_the_page_quotes_both_kernels(self):
        source = (ROOT / "docs/examples/row_sums.cu").read_text()
        self.assertEqual([quote in source for quote in blocks(TUTORIAL, "cuda")], [True, True])

    def test_both_kernels_give_the_right_sums(self):
        for printed in (self.slow, self.fast):
            self.assertIn("PASS", printed.splitlines())

    def test_the_pages_quote_the_diagnoses(self):
        slow, cold = DIAGNOSIS.findall(self.slow + self.cold)
        self.assertIn("uncoalesced accesses", slow)
        self.assertIn("DRAM bandwidth", cold)
        self.assertEqual(DIAGNOSIS.findall(TUTORIAL), [slow, cold])
        self.assertEqual(DIAGNOSIS.findall(README), [slow])

    def test_the_pasted_summaries_are_near_a_run(self):
        for page in (TUTORIAL, README):
            self.assertAlmostEqual(cycles_in(page) / cycles_in(self.slow), 1, delta=0.1)

    def test_the_slow_kernel_waits_for_the_l1(self):
        slow = self.slow_total
        self.assertLess(slow["ipc"], 0.2)
        self.assertGreater(slow["warp_states"]["memory_throttle"], 0.8 * slow["warp_cycles"])
        self.assertEqual(32 * slow["load_sectors"], 128 * MIB)

    def test_the_fix_is_about_three_times_as_fast(self):
        for text in (self.diff, TUTORIAL):
            gain = float(re.search(r"B is ([\d.]+)x faster", text)[1])
            self.assertAlmostEqual(gain, 3, delta=0.5)
        slow, fast = self.slow_total, self.fast_total
        self.assertEqual(slow["load_sectors"], 8 * fast["load_sectors"])
        self.assertGreater(fast["warp_instructions"], slow["warp_instructions"])
        self.assertEqual(fast["l1_hit_sectors"], 0)
        self.assertEqual(slow["dram_read_bytes"] + fast["dram_read_bytes"], 0)


unittest.main()
