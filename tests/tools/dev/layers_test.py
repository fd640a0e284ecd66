"""The linter refuses includes that go against the layers, or that close a cycle of folders."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
PAGE = "| `isa/` | |\n| `sim/model/` | |\n| `sim/timing/` | |\n| `sim/heddle.h` | |\n"
CLEAN = {
    "docs/architecture.md": PAGE,
    "isa/type.h": "",
    "sim/model/config.h": '#include "isa/type.h"\n',
    "sim/timing/clock.h": '#include "sim/model/config.h"\n',
    "sim/timing/memory/dram.h": '#include "sim/timing/clock.h"\n',
    "sim/timing/sm/sm.h": '#include <vector>\n#include "sim/timing/memory/dram.h"\n',
    "sim/heddle.h": '#include "sim/timing/sm/sm.h"\n',
}


def check(root):
    command = [sys.executable, "-B", ROOT / "tools/dev/layers.py"]
    return subprocess.run(command, cwd=root, stdout=subprocess.PIPE, text=True)


def check_with(files):
    with tempfile.TemporaryDirectory() as folder:
        for name, text in (CLEAN | files).items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(text)
        return check(folder)


class Layers(unittest.TestCase):
    def assert_refused(self, files, *messages):
        done = check_with(files)
        self.assertEqual(done.returncode, 1)
        for message in messages:
            self.assertIn(message, done.stdout)

    def test_this_project_and_a_clean_tree_pass(self):
        for done in (check(ROOT), check_with({})):
            self.assertEqual((done.returncode, done.stdout), (0, ""))

    def test_a_layer_may_not_include_a_later_one(self):
        self.assert_refused(
            {"sim/model/launch.cc": '\n#include "sim/timing/clock.h"\n'},
            "sim/model/launch.cc:2: includes sim/timing/clock.h, but sim/model may include only",
        )

    def test_two_folders_of_one_layer_may_not_include_each_other(self):
        self.assert_refused(
            {"sim/timing/memory/l2.cc": '#include "sim/timing/sm/sm.h"\n'},
            "sim/timing/memory/l2.cc:1: includes sim/timing/sm/sm.h",
            "sim/timing/sm/sm.h:2: includes sim/timing/memory/dram.h",
        )

    def test_a_cycle_through_a_parent_and_a_relative_path_is_found(self):
        self.assert_refused({"sim/timing/gpu.cc": '#include "sm/sm.h"\n'}, "include each other")

    def test_a_cycle_between_sub_folders_of_two_folders_is_found(self):
        files = {
            "sim/timing/sm/lsu/l1.h": "",
            "sim/timing/memory/l2/slice.cc": '#include "sim/timing/sm/lsu/l1.h"\n',
        }
        self.assert_refused(files, "include each other")

    def test_the_table_lists_exactly_the_folders_that_exist(self):
        self.assert_refused({"sim/energy/model.h": ""}, "sim/energy: has no row")
        self.assert_refused({"docs/architecture.md": PAGE + "| `sim/gone/` | |\n"}, "no sim/gone")


unittest.main()
