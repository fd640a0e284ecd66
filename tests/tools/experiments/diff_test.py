"""Runs `heddle diff` as a user would."""

import json
import unittest

from support import MARKUP, WORKLOADS, InFolder

STORED = WORKLOADS.parent / "tests/formats/statistics-1.json"
SAMPLE = json.loads(STORED.read_text())


def launch(name, time, **more):
    return {**SAMPLE["kernels"][0], "name": name, "cycles": time, "time_ns": time, **more}


class Diff(InFolder):
    def diff(self, a, b, *options, summed=()):
        for name, launches in ("a.json", a), ("b.json", b):
            sums = {key: sum(each[key] for each in launches) for key in ("time_ns", *summed)}
            total = {**SAMPLE["total"], "warp_states": launches[0]["warp_states"], **sums}
            self.write(name, json.dumps({**SAMPLE, "kernels": launches, "total": total}))
        return self.heddle(0, "diff", "a.json", "b.json", *options).out

    def saxpy(self, name, *options):
        self.heddle(0, "run", "--stats", name, *options, "saxpy.yaml")

    def test_it_shows_the_gain_from_fixing_a_bank_conflict(self):
        manifest = WORKLOADS / "examples/transpose.yaml"
        times = []
        for padding in "01":
            settings = ["--set", "sm.count=4", "--param", "n=256", "--param", f"padding={padding}"]
            self.heddle(0, "run", *settings, "--stats", padding, manifest)
            times.append(json.loads(self.read(padding))["total"]["time_ns"])
        out = self.heddle(0, "diff", "0", "1").out
        self.assertIn(f"B is {times[0] / times[1]:.2f}x faster", out)
        self.assertIn("The configs are the same", out)
        # 31 further passes for each of 256 * 256 / 32 loads.
        self.assertRegex(
            out, r"\ntranspose: .* faster.*\n(.*\n)*  shared_bank_conflicts +63,488 -> 0 "
        )
        self.assertIn("x slower", self.heddle(0, "diff", "1", "0").out)

    def test_speed_is_in_time_and_configs_are_compared(self):
        self.saxpy("a.json")
        self.saxpy("b.json", "--set", "sm.clock=990 MHz", "--set", "machine_ops.FFMA.latency=9")
        out = self.heddle(0, "diff", "a.json", "b.json").out
        self.assertIn("slower", out.splitlines()[3])
        self.assertRegex(out, r"differ in 2 values\n  sm.clock +1980 MHz -> 990 MHz\n")
        self.assertRegex(out, r"machine_ops.FFMA.latency +\d+ -> 9\n")
        same = self.heddle(0, "diff", "a.json", "a.json").out
        self.assertIn("B takes the same time", same)
        self.assertIn("1 kernel is the same in every statistic", same)

    def test_the_kernel_that_changed_most_comes_first(self):
        a = [launch("small", 10), launch("same", 5), launch("large", 500), launch("large", 500)]
        b = [launch("large", 1500), launch("new", 100), launch("same", 5), launch("small", 1)]
        headings = [line for line in self.diff(a, b).splitlines()[5:] if line[:1].isalpha()]
        self.assertEqual(
            headings,
            [
                "large: 1.50x slower, 1.00 us -> 1.50 us",
                "new: only in B, 1 launch, 100 ns",
                "small: 10.00x faster, 10.0 ns -> 1.00 ns",
            ],
        )

    def test_tuned_kernels_are_paired(self):
        a = [launch("_Z4tileILi16EEvPf", 40), launch("_Z4copyPf", 30), launch("naive", 20)]
        b = [launch("padded", 10), launch("_Z4copyPfi", 10), launch("_Z4tileILi32EEvPf", 10)]
        out = self.diff(a, b)
        for heading in "tile<16> -> tile<32>: 4.00x", "copy: 3.00x", "naive -> padded: 2.00x":
            self.assertIn(f"\n{heading} faster", out)
        self.assertIn("naive: only in A", self.diff(a, [*b, launch("second", 1)]))

    def test_ratios_are_of_sums(self):
        # Tools such as jq save 1.0 as 1.
        a = [
            launch("k", 1, l2_read_sectors=900, l2_read_hit_sectors=900, l2_hit_rate=1),
            launch("k", 1, l2_read_sectors=100, l2_read_hit_sectors=0, l2_hit_rate=0),
        ]
        b = [launch("k", 2, l2_read_sectors=1000, l2_read_hit_sectors=500, l2_hit_rate=0.5)]
        self.assertRegex(self.diff(a, b, "--all"), r"l2_hit_rate +90.0% -> 50.0% +-40.0 points")

    def test_what_another_build_added_is_compared_if_it_adds_up(self):
        states = {**SAMPLE["kernels"][0]["warp_states"], "tlb_miss": 300}
        a = [launch("k", 1, prefetches=40, stream=1), launch("k", 1, prefetches=2, stream=1)]
        b = [launch("k", 2, prefetches=7, stream=5, warp_states=states)]
        out = self.diff(a, b, "--all", summed=["prefetches"])
        self.assertRegex(out, r"prefetches +42 -> 7 ")
        self.assertRegex(out, r"tlb_miss +0.00 -> 10.00 ")
        self.assertNotIn("stream", out)

    def test_small_changes_need_all(self):
        a, b = [launch("k", 1, load_sectors=10000)], [launch("k", 1, load_sectors=10001)]
        self.assertIn("--all shows 1 more change", self.diff(a, b))
        self.assertRegex(self.diff(a, b, "--all"), r"load_sectors +10,000 -> 10,001")

    def test_untimed_and_partial_runs_are_named(self):
        self.saxpy("a.json")
        self.saxpy("b.json", "--functional", "--param", "n=8192")
        out = self.heddle(0, "diff", "a.json", "b.json").out
        self.assertIn("B was not timed", out)
        self.assertRegex(out, r"warp_instructions .* \+100.0%")
        self.assertNotRegex(out, "faster|slower|cycles")
        self.heddle(3, "run", "--stats", "b.json", "--max-cycles", "10", "saxpy.yaml")
        self.assertIn("Warning: B ended early", self.heddle(0, "diff", "a.json", "b.json").out)

    def test_a_name_cannot_steer_the_terminal(self):
        name = MARKUP + "\033[2J"
        self.assertIn(f"{MARKUP}\ufffd[2J: 2.00x", self.diff([launch(name, 2)], [launch(name, 1)]))

    def test_stored_statistics_of_format_1_open(self):
        self.saxpy("now.json", "--param", "n=8192")
        out = self.heddle(0, "diff", STORED, "now.json", "--all").out
        self.assertRegex(out, r"\nadd -> saxpy: (.*\n)*  warps +4 -> 256 ")
        # The stored run is older than this counter, so its value there is unknown and not 0.
        self.assertGreater(json.loads(self.read("now.json"))["total"]["load_store_passes"], 0)
        self.assertNotIn("load_store_passes", out)

    def test_statistics_of_the_lexer_on_a_cpu_open(self):
        self.heddle(0, "lex", "--count", "--stats", "cpu.json", WORKLOADS / "examples/saxpy.ptx")
        self.assertIn("B was not timed", self.heddle(0, "diff", STORED, "cpu.json").out)

    def test_other_files_are_refused(self):
        whole = STORED.read_text()
        for text, message in [
            (whole[:-200], "this is not a file from 'heddle run --stats': parse error at line"),
            (whole.replace('"format": 1', '"format": 2', 1), "format 2 needs a newer Heddle"),
            ("[1, 2]", "it lacks 'format'"),
            (whole.replace('"name": "add"', '"name": 7', 1), "kernels[0].name is not text"),
            ("[" * 100000, "this is not a file from"),
            ("", "this is not a file from"),
        ]:
            self.write("bad.json", text)
            self.assertIn(message, self.refusal("bad.json"))
        self.assertIn("cannot read 'absent.json'", self.refusal("absent.json"))
        self.assertIn("cannot read '.'", self.refusal("."))

    def refusal(self, name):
        return self.heddle(1, "diff", STORED, name).err


if __name__ == "__main__":
    unittest.main()
