"""`heddle diff` with a profile from Nsight Compute. The profiles here are made up."""

import csv
import io
import json
import re
import unittest

from support import WORKLOADS, InFolder

SAMPLE = json.loads((WORKLOADS.parent / "tests/formats/statistics-1.json").read_text())
MHZ = round(SAMPLE["peaks"]["sm_clock_hz"] / 1e6)
SCALE = "_ZN2ns5scaleIfLi4ELb1EEEvPKT_i"  # void ns::scale<float, 4, true>(float const*, int)
LAUNCH_COLUMNS = ["ID", "Process ID", "Kernel Name", "Block Size", "Grid Size", "CC"]
DURATION = "gpu__time_duration.sum"


def launch(name, time, grid=(8, 1, 1), **more):
    shape = {"grid": grid, "block": (128, 1, 1), "timed": time > 0}
    return {**SAMPLE["kernels"][0], "name": name, "time_ns": time, **shape, **more}


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"quoting": csv.QUOTE_ALL, "lineterminator": "\n", **dialect}).writerows(
        rows
    )
    return text.getvalue()


def columns(number, name, grid="(8, 1, 1)"):
    return [number, 4242, name, "(128, 1, 1)", grid, "9.0"]


def raw(*launches, units=None):
    """A launch is its name, a value for each metric, and its grid if that is not the usual one."""
    units = units or {DURATION: "ns"}
    rows = [LAUNCH_COLUMNS + list(units), [""] * len(LAUNCH_COLUMNS) + list(units.values())]
    for number, (name, *values) in enumerate(launches):
        rows.append(columns(number, name, *values[len(units) :]) + values[: len(units)])
    return rows


def details(*metrics):
    """The rows of one launch of k."""
    header = [*LAUNCH_COLUMNS, "Section Name", "Metric Name", "Metric Unit", "Metric Value", "Rule"]
    rule = [*columns(0, "k"), "SpeedOfLight", "", "", "", 'Two\nlines, and "quotes"']
    return [header, *([*columns(0, "k"), "Section", *metric] for metric in metrics), rule]


class ProfileTest(InFolder):
    def run_with(self, *launches):
        numbered = [{**each, "launch": number} for number, each in enumerate(launches)]
        self.write("run.json", json.dumps({**SAMPLE, "kernels": numbered}))

    def diff(self, profile, *options, status=0):
        text = as_csv(profile) if isinstance(profile, list) else profile
        (self.folder / "ncu.csv").write_bytes(text.encode() if isinstance(text, str) else text)
        done = self.heddle(status, "diff", "run.json", "ncu.csv", *options)
        return done.out + done.err

    def pairs(self, profile):
        """The run's launch for each ID."""
        found = re.findall(r"^ +(\d+) +(\d+) ", self.diff(profile), re.MULTILINE)
        return {int(profiled): int(simulated) for profiled, simulated in found}


class Errors(ProfileTest):
    def test_each_launch_has_its_error_and_they_are_summed_up(self):
        self.run_with(launch("a", 1100), launch("b", 1000), launch("c", 3030))
        out = self.diff(raw(("a", "1,000"), ("b", "2,000"), ("c", "3,000")))
        self.assertIn("Matched 3 of the profile's 3 launches", out)
        self.assertRegex(out, r"time_ns +3 +20.3% +10.0% +50.0% +-14.5%\n")
        self.assertRegex(out, r"1 +1 +2(.00)? us +1(.00)? us +-50.0% +b\n")

    def test_counters_are_compared_in_their_units(self):
        self.run_with(launch("k", 1000, dram_read_bytes=3000, issued_uops=900))
        units = {DURATION: "us", "dram__bytes_read.sum": "Kbyte", "smsp__inst_executed.sum": "inst"}
        out = self.diff(raw(("k", "1.00", "2.50", "1,000"), units=units), "--all")
        self.assertRegex(out, r"2,500 +3,000 +\+20.0% +dram_read_bytes")
        self.assertRegex(out, r"1,000 +900 +-10.0% +issued_uops")

    def test_cycles_do_where_there_are_no_times(self):
        self.run_with(launch("k", 1000, cycles=2200))
        self.assertRegex(self.diff(details(["Elapsed Cycles", "cycle", "2,000"])), r"\+10.0% +k")

    def test_a_clock_that_differs_is_noted(self):
        self.run_with(launch("k", 1000))
        time = ["Duration", "usecond", "10.00"]
        advice = "--set sm.clock=1090MHz"
        self.assertIn(advice, self.diff(details(time, ["SM Frequency", "cycle/nsecond", "1.09"])))
        self.assertIn(advice, self.diff(details(time, ["Elapsed Cycles", "cycle", "10,900"])))
        self.assertIn("dram.clock=9MHz", self.diff(details(time, ["DRAM Frequency", "Mhz", "9"])))
        self.assertNotIn("Note", self.diff(details(time, ["SM Frequency", "Mhz", MHZ - 5])))

    def test_the_files_may_come_in_either_order_and_under_any_name(self):
        self.run_with(launch("k", 1000))
        self.write("ncu.log", "==PROF== Connected\n" + as_csv(raw(("k", "800"))))
        self.assertIn("+25.0%", self.heddle(0, "diff", "ncu.log", "run.json").out)

    def test_the_page_replaces_no_input(self):
        self.run_with(launch("k", 1000))
        self.assertIn("would replace", self.diff(raw(("k", "8")), "--report", "ncu.csv", status=1))
        self.heddle(2, "diff", "run.json", "run.json", "--report", "page.html")


class Matching(ProfileTest):
    def test_every_way_of_naming_a_kernel_finds_it(self):
        self.run_with(launch(SCALE, 1), launch(SCALE.replace("Li4", "Li8"), 1))
        for name in (
            SCALE.replace("Li4", "Li8"),
            "__nv_static_25__0badc0de_4_a_cu_main_" + SCALE.replace("Li4", "Li8"),
            "void ns::scale<float, 8, true>(float const*, int)",
            "void ns::scale<float, (int)8, (bool)1>(const T1 *, int)",
            "void <unnamed>::scale<float, 8, 1>(const T1 *, int)",
            "scale<float, 8, 1>",
        ):
            self.assertEqual(self.pairs(raw((name, "1"))), {0: 1}, name)
        self.assertEqual(self.pairs(raw(("scale", "1"), ("scale", "1"))), {0: 0, 1: 1})
        other = "void scale<double, 8, 1>(const T1 *, int)"
        self.assertIn("no such kernel", self.diff(raw((other, "1")), status=1))

    def test_overloads_and_namespaces_are_told_apart(self):
        self.run_with(launch("_Z1kPKf", 1), launch("_Z1kPKd", 1), launch("_ZN1a1kEPKd", 1))
        names = "a::k(const double *)", "k(const double *)", "k(const float *)"
        self.assertEqual(self.pairs(raw(*((name, "1") for name in names))), {0: 2, 1: 1, 2: 0})

    def test_launches_are_paired_by_shape_and_then_in_order(self):
        self.run_with(launch("k", 1), launch("k", 1, (4, 2, 1)), launch("k", 1))
        profile = raw(("k", "1", "(4, 2, 1)"), ("k", "1"), ("k", "1"))
        self.assertEqual(self.pairs(profile), {0: 1, 1: 0, 2: 2})

    def test_an_older_profile_has_only_the_size_of_a_grid(self):
        self.run_with(launch("k", 1), launch("k", 1, (4, 4, 1)))
        profile = [["ID", "Kernel Name", DURATION, "launch__grid_size"], ["", "", "nsecond", ""]]
        self.assertEqual(self.pairs([*profile, [0, "k", 1, 16]]), {0: 1})

    def test_a_profile_of_some_launches_meets_those_that_were_timed(self):
        self.run_with(launch("k", 0), launch("k", 1), launch("k", 1))
        self.assertEqual(self.pairs(raw(("k", "1"))), {0: 1})
        self.assertIn("--time-launch", self.diff(raw(("k", "1"))))
        self.assertEqual(self.pairs(raw(*[("k", "1")] * 3)), {1: 1, 2: 2})

    def test_what_is_left_over_is_listed_with_the_reason(self):
        self.run_with(launch("a", 1), launch("b", 0), launch("c", 1), launch("d", 1))
        profile = [("a", "1")] * 3 + [("b", "1"), ("c", "1", "(9, 1, 1)"), ("d", "n/a"), ("e", "1")]
        self.assertEqual(
            self.diff(raw(*profile)).split("Not compared\n")[1].splitlines(),
            [
                "  a, 2 launches: the run has fewer launches of it",
                "  b, 1 launch: not timed in the run",
                "  c, 1 launch: the run has it with another grid or block",
                "  d, 1 launch: no duration in the profile",
                "  e, 1 launch: the run has no such kernel",
                "  c, 1 launch: not in the profile",
            ],
        )


class Files(ProfileTest):
    def setUp(self):
        super().setUp()
        self.run_with(launch("k", 1_358_016))
        self.clean = self.diff(raw(("k", "1234560")))
        self.assertIn("+10.0%", self.clean)

    def test_any_unit_and_number_format_gives_the_same(self):
        for unit, values in {
            "ns": ["1,234,560", "1.234.560", "1 234 560", "1'234'560", "12,34,560", "1.23456E+06"],
            "nsecond": ["1\u202f234\u202f560,00", "1,23456E+06"],
            "usecond": ["1,234.56", "1.234,56", "1234,560000"],
            "µs": ["1234.56"],
            "ms": ["1.234560", "1,23456"],
            "second": ["0.00123456"],
        }.items():
            for value in values:
                self.assertEqual(self.diff(details(["Duration", unit, value])), self.clean, value)

    def test_any_way_of_saving_it_gives_the_same(self):
        noise = '==PROF== Connected to process 7\nthe program says "hello, ID\n'
        for rows in raw(("k", "1,234,560")), details([DURATION, "ns", "1,234,560"]):
            text = as_csv(rows)
            for saved in (
                noise + text + "==PROF== Disconnected\nPASS, in 3 s\n",
                "\ufeff" + text.replace("\n", "\r\n"),
                ("\ufeff" + noise + text).encode("utf-16-le"),
                ("\ufeff" + text).encode("utf-16-be"),
                as_csv([["My profile"], [], *rows, [""] * 7], quoting=csv.QUOTE_MINIMAL),
                as_csv(rows, delimiter=";", quoting=csv.QUOTE_MINIMAL),
                as_csv(rows, delimiter="\t", lineterminator="\r"),
            ):
                self.assertEqual(self.diff(saved), self.clean, saved)

    def test_the_graphical_profiler_has_the_units_in_the_headings(self):
        header = ["ID", "Function Name", "Grid Size", "Block Size [block]", f"{DURATION} [ms]"]
        row = [0, "k", "   8,    1,    1", " 128,    1,    1", "1.23456"]
        self.assertEqual(self.diff([header, row]), self.clean)

    def test_a_lone_mark_is_read_as_the_rest_of_the_file_shows_or_is_refused(self):
        def measured(*metrics):
            return re.search(r"^ +0 +0 +(\S+ \S+)", self.diff(details(*metrics)), re.MULTILINE)[1]

        self.assertEqual(measured(["Duration", "ns", "1.230"]), "1.23 us")
        self.assertEqual(measured(["Duration", "us", "1.230"]), "1.23 us")
        doubtful = ["Duration", "us", "1,230"]
        self.assertEqual(measured(doubtful, ["Occupancy", "%", "45,5"]), "1.23 us")
        self.assertEqual(measured(doubtful, ["Occupancy", "%", "45.5"]), "1.23 ms")
        self.assertIn("ncu.csv:2: error: '1,230' may be", self.diff(details(doubtful), status=1))

    def test_damage_is_refused_with_its_place(self):
        whole = as_csv(raw(("k", "1234560")))
        for profile, message in (
            ("==ERROR== No permission\n", "ncu.csv: error: it has no table"),
            (whole[:-4], "ncu.csv:3: error: the row is cut short"),
            (whole[:-11], "ncu.csv:3: error: the row is cut short"),
            (whole + whole.splitlines()[-1], "ncu.csv:4: error: an earlier launch has the ID 0"),
            (details(*[["Duration", "ns", "5"]] * 2), "ncu.csv:3: error: an earlier launch has"),
            (whole.replace('"ns"', '"weeks"'), "the unknown unit 'weeks'"),
            (whole.replace('"ns"', '""'), "has no unit"),
            (raw(("k", "12,34")) + [[*columns(1, "k"), "-5"]], ":4: error: '-5' is not a number"),
            (raw(("k", "1,2,3")), "'1,2,3' is not a number"),
            (details(["Occupancy", "%", "50"]), "no launch has a duration"),
        ):
            self.assertIn(message, self.diff(profile, status=1))


if __name__ == "__main__":
    unittest.main()
