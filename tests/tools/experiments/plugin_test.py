"""Builds the plugin of docs/extending.md, and uses it as a researcher would."""

import json
import re
import shutil
import sys
import tempfile
import unittest
import zlib
from pathlib import Path

from support import NEXT_LINE, ROOT, InFolder, compile_plugin

PROGRAM = str(Path(sys.argv.pop(1)).resolve())
SOURCE = NEXT_LINE.read_text()
ON = ["--plugin", "next_line.so", "--set", "l1.prefetcher=next_line"]
STUDY = """
configs: [{name: small, set: {sm.count: 2}}]
grid:
  l1.prefetcher: [none, next_line]
  l1.prefetcher.degree: [1, 4]
workloads: [saxpy.yaml]
"""


def interface_headers():
    found = [ROOT / "sim/timing/policies.h"]
    for path in found:
        included = [ROOT / name for name in re.findall(r'#include "(.*)"', path.read_text())]
        found += [other for other in included if other not in found]
    return found


class Plugins(InFolder):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.plugin = Path(folder.name) / "next_line.so"
        compile_plugin(SOURCE, cls.plugin, "-fvisibility=hidden")

    def setUp(self):
        super().setUp()
        shutil.copy(self.plugin, self.folder)

    def test_it_serves_a_manifest_and_a_cuda_program(self):
        for workload in ["saxpy.yaml"], ["--", PROGRAM, "fast"]:
            summary = self.heddle(0, "run", *ON, "--stats", "s.json", *workload)
            stats = json.loads(self.read("s.json"))
            self.assertEqual(
                stats["config"]["l1"]["prefetcher"], {"name": "next_line", "degree": 1}
            )
            triggers = [launch["l1.prefetcher.triggers"] for launch in stats["kernels"]]
            self.assertEqual(stats["total"]["l1.prefetcher.triggers"], sum(triggers))
            self.assertGreater(sum(triggers), 0)
            self.assertIn("l1.prefetcher.useful", summary.out + summary.err)

    def test_its_statistics_open_without_it(self):
        self.heddle(0, "run", "--stats", "off.json", "saxpy.yaml")
        self.heddle(0, "run", *ON, "--stats", "on.json", "saxpy.yaml")
        changes = self.heddle(0, "diff", "--all", "off.json", "on.json").out
        self.assertRegex(changes, r"l1\.prefetcher\.triggers +0 -> [1-9]")
        self.assertRegex(changes, r"l1\.prefetcher +none -> next_line")
        self.heddle(0, "report", "on.json")
        self.assertIn("l1.prefetcher.triggers", self.read("on.html"))

    def test_another_policy_does_not_inherit_a_files_parameters(self):
        self.write("gpu.yaml", "{extends: h100, l1: {prefetcher: {name: next_line, degree: 3}}}")
        self.assertIn("--plugin loads others", self.heddle(1, "config", "check", "gpu.yaml").err)
        for name, shown in {
            "next_line": "degree: 3",
            "stride": "degree: 2",
            "none": "none",
        }.items():
            options = ["--plugin", "next_line.so", "--set", f"l1.prefetcher={name}"]
            config = self.heddle(0, "config", "show", "gpu.yaml", *options).out
            self.assertIn(shown, re.search("prefetcher: .*", config)[0])

    def test_a_sweep_has_its_parameters_and_counters(self):
        self.write("study.yaml", STUDY)
        self.heddle(0, "sweep", "study.yaml", "--plugin", "next_line.so", "--kernels", "k.csv")
        for table in "study.csv", "k.csv":
            off, one, four = self.rows(table)
            self.assertEqual(
                [row["l1.prefetcher.degree"] for row in (off, one, four)], ["", "1", "4"]
            )
            self.assertEqual(off["l1.prefetcher.issued"], "")
            self.assertGreater(int(four["l1.prefetcher.issued"]), int(one["l1.prefetcher.issued"]))

    def test_a_parameter_or_counter_that_no_policy_has_is_refused(self):
        self.write("study.yaml", STUDY.replace("degree", "degre") + "plugins: next_line.so")
        self.assertIn(
            "did you mean 'l1.prefetcher.degree'", self.heddle(1, "sweep", "study.yaml").err
        )
        self.write("study.yaml", STUDY + "plugins: next_line.so\nstatistics: [l1.prefetcher.usful]")
        self.assertIn(
            "did you mean 'l1.prefetcher.useful'", self.heddle(1, "sweep", "study.yaml").err
        )

    def test_a_suite_notices_when_the_plugin_changes(self):
        self.write(
            "suite.yaml",
            """
plugins: [next_line.so]
configs: [h100, {name: ahead, set: {l1.prefetcher: {name: next_line, degree: 2}}}]
tolerances: {cycles: 100%, l1.prefetcher.triggers: 0}
workloads: [saxpy.yaml]
""",
        )
        self.heddle(0, "suite", "suite.yaml", "--update")
        self.heddle(0, "suite", "suite.yaml", "--config", "h100")
        self.heddle(
            1, "suite", "suite.yaml", "--set", "l1.prefetcher.degree=0", "--config", "ahead"
        )
        compile_plugin(SOURCE.replace("++triggers", "triggers += 2"), self.folder / "next_line.so")
        self.assertRegex(self.heddle(1, "suite", "suite.yaml").out, r"triggers: .*\(\+100")

    def test_what_is_no_plugin_for_this_version_is_refused(self):
        for header in interface_headers():
            text = re.sub(r"(kPolicyInterfaceVersion = )\d+", r"\g<1>0", header.read_text())
            self.write(Path("older") / header.relative_to(ROOT), text)
        compile_plugin(SOURCE, self.folder / "older.so", f"-I{self.folder}/older")
        compile_plugin("int answer = 42;", self.folder / "other.so")
        compile_plugin('#include "sim/timing/policies.h"', self.folder / "empty.so")
        shutil.copy(self.plugin, self.folder / "again.so")
        for name, message in {
            "older.so": "it was built for version 0 of the policy interface",
            "other.so": "it was not built with sim/timing/policies.h",
            "empty.so": "it has no PolicyRegistration",
            "again.so": "there is already a policy named 'next_line'",
            "absent.so": "there is no such file",
        }.items():
            errors = self.heddle(1, "run", *ON, "--plugin", name, "saxpy.yaml").err
            self.assertIn(f"cannot load the plugin '{name}': {message}", errors)

    def test_an_exception_fails_a_cuda_programs_run_and_names_the_policy(self):
        thrower = "#include <stdexcept>\n" + SOURCE.replace(
            "++triggers", 'throw std::runtime_error("no table")'
        )
        compile_plugin(thrower, self.folder / "next_line.so")
        errors = self.heddle(1, "run", *ON, "--", PROGRAM, "fast").err
        self.assertIn("l1.prefetcher: the policy 'next_line' failed: no table", errors)
        self.write(
            "hopeful.yaml",
            "plugins: next_line.so\ngrid: {l1.prefetcher: [next_line]}\nworkloads:\n"
            f"  sums: {{program: {PROGRAM}, args: [fast], expect: {{status: 1}}}}\n",
        )
        self.assertIn("failed: no table", self.heddle(1, "sweep", "hopeful.yaml").err)

    def test_the_interface_changes_only_with_its_version(self):
        text = "".join(re.sub(r"//.*|\s", "", path.read_text()) for path in interface_headers())
        self.assertEqual(
            (re.search(r"kPolicyInterfaceVersion=(\d+)", text)[1], zlib.crc32(text.encode())),
            ("1", 1232192434),
            "raise kPolicyInterfaceVersion, and then record both numbers here",
        )


unittest.main()
