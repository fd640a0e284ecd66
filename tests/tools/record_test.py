"""The recorder's use of Nsight Compute, with a script in that program's place."""

import argparse
import os
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools/calibration"))
from record import Recorder

# It logs each metric that it is asked for, for a short launch and a long one.
NCU = """#!/usr/bin/env python3
import sys
option = lambda name: sys.argv[sys.argv.index(name) + 1]
values = {"gpu": ("2,048", "90,112"), "gpc": ("1,502,000,000.5", "1,589,900,000.25"),
          "lts": ("1,400,000,000", "1,530,000,000"), "dram": ("2,500,000,000", "2,619,000,000")}
with open(option("--log-file"), "w") as log:
    print('==PROF== Connected to process 1\\n"ID","Metric Name","Metric Value"', file=log)
    for launch in range(int(sys.argv[-1])):
        for metric in option("--metrics").split(","):
            value = values.get(metric.split("__")[0], "00")[launch]
            print(f'"{launch}","{metric}","{value}"', file=log)
"""


class Clocks(unittest.TestCase):
    def profile(self, launches):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        folder = Path(scratch.name)
        (folder / "ncu").write_text(NCU)
        (folder / "ncu").chmod(0o755)
        recorder = Recorder(argparse.Namespace(folder=folder, launcher=""))
        with mock.patch.dict(os.environ, PATH=f"{folder}:{os.environ['PATH']}"):
            recorder.profile("app", "./app", str(launches))
        return recorder.failures, folder / "profile-clocks.csv"

    def test_they_are_those_of_each_profiles_longest_launch(self):
        failures, clocks = self.profile(launches=2)
        self.assertEqual(failures, 0)
        self.assertEqual(
            clocks.read_text().splitlines(),
            [
                "profile,sm_mhz,l2_mhz,dram_mhz",
                "app-flushed.csv,1590,1530,2619",
                "app-warm.csv,1590,1530,2619",
            ],
        )

    def test_a_profile_without_launches_is_a_failure(self):
        failures, clocks = self.profile(launches=0)
        self.assertEqual(failures, 2)
        self.assertFalse(clocks.exists())


if __name__ == "__main__":
    unittest.main()
