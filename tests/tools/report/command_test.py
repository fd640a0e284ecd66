"""heddle report: what it says bounds a kernel, and what it refuses."""

import json
import re
import unittest

from runs import FOLDER, HERE, SAXPY, TRANSPOSE, heddle, report, statistics


def bounds(*arguments):
    """Each kernel's cause, and the line of source that is blamed."""
    stats = statistics(*arguments)
    found = {}
    for name in {launch["name"] for launch in stats["kernels"]}:
        launches = [launch for launch in stats["kernels"] if launch["name"] == name]
        _, said = report({**stats, "kernels": launches})
        sentence = re.match(r"(.*) is bound by (.*?)(?:, most of all at (.*))?\.\n", said)
        found[sentence[1]] = (sentence[2], sentence[3])
    return found


class Bounds(unittest.TestCase):
    CAUSES = {
        "streams": "DRAM bandwidth",
        "strides": "uncoalesced accesses to the L2",
        "multiplies<double>": "the FP64 unit",
        "chases": "memory latency, with low occupancy",
        "chains": "arithmetic latency, with low occupancy",
        "waits": "warps idle at barriers",
        "contends": "global atomics",
        "sums": "global atomics",
        "retries": "shared-memory atomics",
        "alone": "arithmetic latency, with too few blocks",
        "lags": "idle SMs",
        "idles": "launch cost",
        "swarms": "the rate at which blocks start",
    }

    @classmethod
    def setUpClass(cls):
        cls.found = bounds("--profile", "--flush-caches", HERE / "bounds.yaml")

    def test_each_kernel_is_bound_by_what_it_was_written_for(self):
        self.assertEqual({name: cause for name, (cause, _) in self.found.items()}, self.CAUSES)

    def test_the_line_at_fault_is_blamed(self):
        marked = {}
        for number, line in enumerate((HERE / "bounds.cu").read_text().splitlines(), 1):
            if declared := re.match(r"__global__ void (\w+)", line):
                kernel = declared[1]
            elif line.endswith("  // blamed"):
                marked[kernel] = f"bounds.cu:{number}"
        blamed = {name.split("<")[0]: place for name, (_, place) in self.found.items()}
        self.assertEqual(len(marked), 9)
        self.assertEqual({name: blamed[name] for name in marked}, marked)

    def test_bank_conflicts_are_found_until_they_are_fixed(self):
        conflicts = "shared-memory bank conflicts"
        self.assertEqual(bounds(TRANSPOSE), {"transpose": (conflicts, None)})
        self.assertEqual(
            bounds("--profile", TRANSPOSE), {"transpose": (conflicts, "transpose.cu:17")}
        )
        self.assertNotEqual(bounds("--param", "padding=1", TRANSPOSE)["transpose"][0], conflicts)

    def test_a_kernel_that_launch_cost_bounds_is_explained_too(self):
        page, said = report(statistics("--param", "n=256", TRANSPOSE))
        self.assertIn("is bound by launch cost", said)
        self.assertIn('"memory latency, with too few blocks"', page.read_text())

    def test_scattered_atomics_that_outlast_their_warps_are_found(self):
        found = bounds("--profile", TRANSPOSE.with_name("histogram.yaml"))
        self.assertEqual(found["countGlobally"][0], "global atomics")


class Files(unittest.TestCase):
    def refusal(self, text):
        (FOLDER / "bad.json").write_text(text)
        (FOLDER / "bad.html").write_text("an earlier page")
        done = heddle("report", "bad.json")
        self.assertEqual(done.returncode, 1, done.stderr)
        self.assertEqual((FOLDER / "bad.html").read_text(), "an earlier page")
        self.assertTrue(done.stderr.startswith("bad.json: error: "), done.stderr)
        return done.stderr

    def test_a_newer_format_is_refused_whatever_it_holds(self):
        said = self.refusal('{"format": 2, "kernels": [{"new": "shape"}]}')
        self.assertIn("format 2 needs a newer Heddle", said)

    def test_other_files_are_refused(self):
        for text in ("[]", "{}", "3", '{"traceEvents": []}'):
            self.assertIn("not a file from 'heddle run --stats': it lacks", self.refusal(text))
        for text in ("", "module: saxpy.ptx", json.dumps(statistics(SAXPY))[:-50]):
            self.assertIn("line 1, column", self.refusal(text))
        heddle("lex", "--count", "--stats", "cpu.json", SAXPY.with_suffix(".ptx"))
        self.assertIn("not of a simulated GPU", self.refusal((FOLDER / "cpu.json").read_text()))
        self.assertIn("nested too deeply", self.refusal("[" * 100_000))

    def test_damage_is_named(self):
        def first_instruction(stats):
            return stats["profiles"][0]["instructions"][0]

        damages = {
            "kernels[0].time_ns is missing": lambda s: s["kernels"][0].pop("time_ns"),
            "kernels[0].grid is not a list of 3": lambda s: s["kernels"][0].update(grid=[1]),
            "kernels[0].dram_read_bytes is not a number": lambda s: s["kernels"][0].update(
                dram_read_bytes="many"
            ),
            "kernels[1] is not an object": lambda s: s["kernels"].append(7),
            "config.sm is missing": lambda s: s["config"].pop("sm"),
            "peaks.sm_count is missing": lambda s: s["peaks"].pop("sm_count"),
            "total.launches is missing": lambda s: s["total"].pop("launches"),
            "config.launch.setup: ": lambda s: s["config"]["launch"].update(setup="soon"),
            "activity.dram_bytes is not a list": lambda s: s["activity"]["dram_bytes"].pop(),
            "is not one of the sources": lambda s: first_instruction(s).update(
                source=9, source_line=1
            ),
            "profiles lacks that of saxpy": lambda s: s["profiles"].clear(),
        }
        for message, damage in damages.items():
            stats = statistics("--profile", SAXPY)
            damage(stats)
            self.assertIn(message, self.refusal(json.dumps(stats)))

    def test_a_file_saved_by_an_editor_gives_the_same_page(self):
        stats = statistics("--profile", SAXPY)
        page, _ = report(stats)
        clean = page.read_bytes()
        saved = "\ufeff" + json.dumps(stats, indent=2, sort_keys=True).replace("\n", "\r\n")
        (FOLDER / "stats.json").write_bytes(saved.encode())
        self.assertEqual(heddle("report", "stats.json", "-o", "again.html").returncode, 0)
        self.assertEqual((FOLDER / "again.html").read_bytes(), clean)

    def test_run_writes_the_page_that_its_statistics_give(self):
        done = heddle("run", "--report", "direct.html", "--stats", "saved.json", SAXPY)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(heddle("report", "saved.json").returncode, 0)
        saved = (FOLDER / "saved.html").read_text().replace("saved.json", SAXPY.name)
        self.assertTrue((FOLDER / "direct.html").read_text() == saved)

    def test_standard_input_needs_a_name_for_the_page(self):
        text = json.dumps(statistics(SAXPY))
        self.assertEqual(heddle("report", "-", input=text).returncode, 2)
        done = heddle("report", "-", "-o", "/dev/stdout", input=text)
        self.assertTrue(done.stdout.endswith("</html>\n"), done.stderr)

    def test_neither_statistics_nor_source_is_overwritten(self):
        report(statistics(SAXPY))
        before = (FOLDER / "stats.json").read_bytes()
        done = heddle("report", "stats.json", "-o", "./stats.json")
        self.assertEqual(done.returncode, 1)
        self.assertIn("would replace", done.stderr)
        self.assertIn("could be an input", heddle("report", "stats.json", "-o", "k.cu").stderr)
        self.assertEqual((FOLDER / "stats.json").read_bytes(), before)


if __name__ == "__main__":
    unittest.main()
