"""Points whose program reports success although the GPU did not do its work."""

import json
import unittest

from support import HEDDLE, InFolder

INCIDENTS = str(HEDDLE.parent / "tests/sim/cuda/incidents")


class FalsePasses(InFolder):
    def causes(self, status, **workloads):
        study = {"configs": [{"name": "small", "set": {"sm.count": 2}}], "workloads": workloads}
        self.write("study.yaml", json.dumps(study))
        self.heddle(status, "sweep", "study.yaml")
        return {row["workload"]: row["cause"] for row in self.rows()}

    def test_refusals_and_faults_fail_with_their_cause(self):
        names = "launch", "copy", "unsupported", "fault", "probes"
        causes = self.causes(1, **{name: {"program": INCIDENTS, "args": [name]} for name in names})
        self.assertRegex(causes["launch"], "^refused: cudaLaunchKernel failed with .*2048")
        self.assertRegex(causes["copy"], "^refused: cudaMemcpy failed")
        self.assertRegex(causes["unsupported"], "cudaIpcGetMemHandle is not supported")
        self.assertRegex(causes["fault"], "^exit status 3 .*store")
        self.assertEqual(causes["probes"], "")
        self.assertEqual([row["cycles"] != "" for row in self.rows()], [False] * 4 + [True])
        self.assertEqual(len(self.kept()), 1)

    def test_expect_allows_what_it_names(self):
        def entry(scenario, **keys):
            return {"program": INCIDENTS, "args": scenario.split(), **keys}

        causes = self.causes(
            1,
            named=entry("launch", expect={"refusals": "cudaLaunchKernel"}),
            other=entry("copy", expect={"refusals": "cudaLaunchKernel"}),
            failing=entry("launch 1", expect={"status": 1}),
            fault=entry("fault", expect={"status": 3}),
            provoked=entry("fault", options=["--expect-faults", "--any-ptx"]),
            counted=entry("plain", expect={"launches": 2}),
            miscounted=entry("plain", expect={"launches": 3}),
        )
        self.assertEqual([name for name in causes if causes[name]], ["other", "miscounted"])

    def test_a_run_must_launch_and_time_something(self):
        causes = self.causes(
            1,
            idle={"program": "true"},
            meant={"program": "true", "expect": {"launches": 0}},
            waived={"program": INCIDENTS, "args": ["waive"], "expect": {"output_has": "done"}},
            untimed={"manifest": "saxpy.yaml", "options": ["--time-kernel", "absent"]},
            functional={"manifest": "saxpy.yaml", "options": ["--functional"]},
        )
        self.assertEqual([name for name in causes if causes[name]], ["idle", "waived", "untimed"])
        self.assertIn("it launched no kernel", causes["waived"])
        self.assertIn("it timed none", causes["untimed"])

    def test_the_output_is_checked_unless_the_run_was_stopped(self):
        def entry(stop):
            expect = {"output_has": "absent", "launches": 2}
            options = ["--stop-after", stop]
            return {"program": INCIDENTS, "args": ["plain"], "expect": expect, "options": options}

        causes = self.causes(1, stopped=entry("1"), whole=entry("3"))
        self.assertEqual(causes["stopped"], "")
        self.assertIn("the output lacks 'absent'", causes["whole"])

    def test_no_output_is_as_expected_without_tensor_math(self):
        entry = {"program": INCIDENTS, "args": ["plain"], "options": ["--skip-tensor-math"]}
        causes = self.causes(1, timed=entry, checked={**entry, "expect": {"output_has": ""}})
        self.assertEqual(causes["timed"], "")
        self.assertIn("results are not valid", causes["checked"])

    def test_a_refused_launch_gets_no_baseline(self):
        workloads = {name: {"program": INCIDENTS, "args": [name]} for name in ("launch", "plain")}
        self.write("suite.yaml", json.dumps({"workloads": workloads}))
        self.assertIn("FAILED launch/h100", self.heddle(1, "suite", "suite.yaml", "--update").out)
        self.assertNotIn("launch", self.read("suite.baseline.yaml"))
        self.assertIn("plain/h100", self.read("suite.baseline.yaml"))

    def test_a_program_that_is_still_to_be_built_says_how(self):
        self.write("out/build.ninja", "")
        self.write("suite.yaml", "workloads: {app: {program: out/bin/app}}")
        self.assertIn("build it with: ninja -C out", self.heddle(1, "suite", "suite.yaml").err)


if __name__ == "__main__":
    unittest.main()
