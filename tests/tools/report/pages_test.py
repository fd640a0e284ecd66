"""The report and sweep pages, as headless Chromium shows them with no network.
With $SCREENSHOTS set to a folder, each test leaves a picture of its last page there."""

import itertools
import os
import subprocess
import sys
import unittest

from browser import PROGRAM, Browser
from runs import (
    BUILD,
    FOLDER,
    HERE,
    SAXPY,
    TRANSPOSE,
    heddle,
    manifest,
    repeated,
    report,
    statistics,
)

MARKUP = "<!--<script><img src=x onerror=console.log(1)>&amp;\"'{data}"
CLOSING_MARKUP = f"</script></title></noscript>{MARKUP}"


def setUpModule():
    global browser
    browser = Browser()
    unittest.addModuleCleanup(browser.close)


def percent(part):
    return f"{100 * part:.0f}%"


def tile(section, label):
    labels = browser.texts(f"#{section} .tiles dt")
    return browser.texts(f"#{section} .tiles dt + dd")[labels.index(label)]


def meters(card):
    labels, figures = (browser.texts(f"#{card} .meter .{part}") for part in ("label", "figure"))
    return dict(zip(labels, figures, strict=True))


class PageTest(unittest.TestCase):
    def open(self, path, **view):
        browser.open(path, **view)
        self.assert_sound()

    def assert_sound(self):
        self.assertEqual(browser.problems(), [])
        self.assertNotRegex(browser.text("main"), r"NaN|undefined|Infinity|∞|\bnull\b|\[object")
        width = browser.evaluate("document.documentElement.scrollWidth - innerWidth")
        self.assertLessEqual(width, 0)

    def tearDown(self):
        self.assert_sound()
        if folder := os.environ.get("SCREENSHOTS"):
            browser.screenshot(f"{folder}/{self._testMethodName}.png")


class ProfileErrors(PageTest):
    def test_each_launch_is_a_point_and_names_stay_text(self):
        stats = repeated(statistics(SAXPY), 3, 3)
        report(stats)
        time, uops = stats["kernels"][0]["time_ns"], stats["kernels"][0]["issued_uops"]
        rows = [f"k{i}\t{time * factor:.2f}\t{uops}" for i, factor in enumerate((0.8, 1, 10))]
        header = "Kernel Name\tDuration [ns]\tExecuted Instructions [inst]"
        (FOLDER / "ncu.csv").write_text("\n".join([header, *rows, f"{CLOSING_MARKUP}\t1\t1"]))
        done = heddle("diff", "stats.json", "ncu.csv", "--report", "errors.html")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.open(FOLDER / "errors.html")
        self.assertEqual(browser.texts("#errors td:last-child")[:2], ["-90.0%", "+25.0%"])
        places = [browser.centre("#scatter .point", i) for i in range(3)]
        self.assertGreater(places[0][0], places[2][0])
        self.assertGreater(places[2][0], places[1][0])
        self.assertEqual(len({y for _, y in places}), 1)
        self.assertIn("</script></title>", browser.text("#unmatched"))
        browser.click(".segmented button", "issued_uops")
        self.assertEqual(browser.texts("#errors td:last-child"), ["+0.0%"] * 3)
        browser.click(".segmented button", "time_ns")


class Transpose(PageTest):
    def setUp(self):
        self.stats = statistics("--profile", TRANSPOSE)
        self.launch = self.stats["kernels"][0]
        self.open(report(self.stats)[0])

    def test_the_first_screen_names_the_bank_conflict_and_its_line(self):
        sentence = browser.text(".finding h3")
        self.assertEqual(sentence, "transpose is bound by shared-memory bank conflicts.")
        self.assertIn("32 passes where 1 would do", browser.text(".reasons > .evidence"))
        self.assertEqual(browser.text(".reasons > .quote .place"), "transpose.cu:17")
        self.assertIn("= tile[threadIdx.x][row];", browser.text(".reasons > .quote code"))
        self.assertLess(browser.each(".quote", "e.getBoundingClientRect().bottom")[0], 400)
        self.assertIn("Simulated NVIDIA H100", browser.text(".heading p"))

    def test_the_finding_leads_to_the_line_and_its_instruction(self):
        browser.click(".cuda [data-line='11']")
        browser.click(".quote")
        self.assertEqual(browser.text(".cuda .focus .line-number"), "17")
        self.assertRegex(browser.text(".ptx .focus .text"), r"^ld\.shared")
        for top in browser.each(".focus", "e.getBoundingClientRect().top"):
            self.assertTrue(0 < top < 768, top)
        # 1024 x 1024 / 32 requests, each with 31 conflicts.
        self.assertEqual(browser.text(".cuda .focus .conflicts.bad"), "1.02M")
        self.assertEqual(browser.text(".cuda .focus .sectors"), "4")
        browser.hover(".cuda .focus .conflicts")
        self.assertIn("Bank conflicts1,015,808", browser.text("#tooltip"))

    def test_source_and_ptx_are_linked_both_ways(self):
        instructions = self.stats["profiles"][0]["instructions"]
        browser.click(".cuda [data-line='11']")
        own = [str(each["ptx_line"]) for each in instructions if each.get("source_line") == 11]
        self.assertEqual(browser.texts(".ptx .marked .line-number"), own)
        barrier = next(each for each in instructions if each["ptx"].startswith("bar"))
        browser.click(f".ptx [data-line='{barrier['ptx_line']}']")
        self.assertEqual(browser.text(".cuda .focus .text").strip(), "__syncthreads();")

    def test_hot_lines_follow_the_chosen_cost(self):
        self.assertEqual(browser.texts(".hot-lines .place"), ["transpose.cu:17"])
        browser.click("#code .segmented button", "Executions")
        executed = {}
        for each in self.stats["profiles"][0]["instructions"]:
            place = f"transpose.cu:{each.get('source_line')}"
            executed[place] = executed.get(place, 0) + each.get("warp_instructions", 0)
        shown = [executed[place] for place in browser.texts(".hot-lines .place")]
        self.assertEqual(shown, sorted(executed.values(), reverse=True)[:4])

    def test_figures_are_those_of_the_statistics(self):
        launch, peaks = self.launch, self.stats["peaks"]
        self.assertEqual(tile("timeline", "Warp instructions"), f"{launch['warp_instructions']:,}")
        self.assertEqual(tile("kernel", "Time"), f"{launch['time_ns'] / 1000:.3g} µs")
        self.assertEqual(tile("kernel", "Grid"), "32 × 32")
        self.assertEqual(tile("kernel", "IPC"), f"{launch['ipc']:.2f}")
        self.assertEqual(meters("occupancy")["Achieved"], percent(launch["occupancy"]))
        self.assertEqual(meters("occupancy")["Warp slots"], "64 of 64")
        barrier = launch["warp_states"]["barrier"] / launch["warp_cycles"]
        self.assertEqual(meters("stalls")["Barrier"], percent(barrier))
        l2_rate = 2 * 4 * 2**20 / (launch["time_ns"] / 1e9)
        busiest = launch["l2_busiest_cycles"] / launch["cycles"]
        l2_load = max(l2_rate / peaks["l2_bytes_per_second"], busiest)
        self.assertEqual(meters("throughput")["L2"], percent(l2_load))
        self.assertEqual(browser.texts("[data-link=l2] b"), ["4 MiB read", "4 MiB written"])
        self.assertEqual(browser.text("[data-link=shared] span"), "16.5 passes a request")
        browser.click("#statistics summary")
        self.assertIn(f"cycles{launch['cycles']:,}", browser.text("#statistics table"))

    def test_activity_is_plotted_and_can_be_read(self):
        self.assertEqual(len(browser.texts("path.activity")), 6)
        browser.hover(".probe")
        self.assertIn("Active SMs100%", browser.text("#tooltip"))

    def test_dark_follows_the_system_until_it_is_switched(self):
        def is_dark():
            (color,) = browser.each("body", "getComputedStyle(e).backgroundColor")
            return int(color.removeprefix("rgb(").split(",")[0]) < 128

        self.assertFalse(is_dark())
        self.open(report(self.stats)[0], scheme="dark", width=1024)
        self.assertTrue(is_dark())
        browser.click("#theme")
        self.assertFalse(is_dark())
        browser.click("#theme")
        self.assertTrue(is_dark())


class OtherRuns(PageTest):
    def test_the_tensor_cores_have_a_track_if_they_are_used(self):
        stats = statistics("--profile", SAXPY)
        activity = stats["activity"]
        # Two of an SM's four tensor cores are busy whenever it holds a block.
        activity["tensor_cycles"] = [2 * cycles for cycles in activity["active_sm_cycles"]]
        self.open(report(stats)[0])
        self.assertEqual(len(browser.texts("path.activity")), 7)
        browser.hover(".probe")
        self.assertIn("Tensor cores50%", browser.text("#tooltip"))

    def test_each_kernel_has_a_sentence_and_can_be_shown(self):
        stats = statistics("--profile", "--flush-caches", HERE / "bounds.yaml")
        self.open(report(stats)[0])
        browser.click(".more")
        names = browser.texts(".finding .name")
        self.assertEqual(len(names), 13)
        for name in names:
            browser.choose(".title-row select", name)
            self.assertEqual(browser.text("#kernel h2"), name)
            self.assert_sound()
        browser.click(".finding .name", "multiplies<double>")
        self.assertEqual(browser.text(".signature"), "void multiplies<double>(double*, double)")
        (launch,) = (each for each in stats["kernels"] if "multiplies" in each["name"])
        rate = launch["fp64_flop"] / launch["time_ns"] / 1000
        self.assertIn(f"{rate:.3g} TFLOP/s of FP64", browser.text("#roofline header p"))
        # Just under the flat part of the roof.
        (roof, _) = browser.each(".roof", "e.getBBox().y")
        for height in browser.each("#roofline .point:not(.other)", "e.cy.baseVal.value"):
            self.assertTrue(roof < height < roof + 25, (roof, height))

    def test_without_a_profile_the_page_says_how_to_get_one(self):
        self.open(report(statistics(TRANSPOSE))[0])
        self.assertIn("bank conflicts", browser.text(".finding h3"))
        self.assertIn("--profile", browser.text("#code"))
        self.assertEqual(len(browser.texts("#roofline svg, #launches .launch")), 2)

    def test_ptx_without_line_information_stands_alone(self):
        self.open(report(statistics("--profile", SAXPY))[0])
        self.assertIn("-lineinfo", browser.text("#code header"))
        self.assertEqual(browser.texts(".cuda"), [])
        self.assertRegex(browser.texts(".hot-lines .place")[0], r"^PTX line \d+$")

    def test_a_source_that_could_not_be_read_keeps_its_costs(self):
        stats = statistics("--profile", TRANSPOSE)
        for source in stats["sources"]:
            del source["text"]
        self.open(report(stats)[0])
        self.assertIn("could not be read", browser.text(".cuda .headings"))
        self.assertEqual(browser.text(".cuda [data-line='17'] .conflicts"), "1.02M")
        self.assertIn("ld.shared", browser.text(".reasons > .quote"))

    def test_a_functional_run_has_counts_alone(self):
        stats = statistics("--functional", SAXPY)
        self.open(report(stats)[0])
        self.assertIn("without --functional", browser.text(".notice"))
        count = stats["total"]["warp_instructions"]
        self.assertEqual(browser.text(".finding h3"), f"saxpy ran {count:,} warp instructions.")
        self.assertEqual(browser.texts(".chart"), [])

    def test_a_partly_timed_run_says_so(self):
        self.open(
            report(statistics("--profile", "--time-kernel", "idles", HERE / "bounds.yaml"))[0]
        )
        self.assertIn("cover 3 of the 15 launches", browser.text(".notice"))
        browser.choose(".title-row select", "streams")
        self.assertEqual(browser.texts("#stalls"), [])

    def test_a_warp_state_that_the_scripts_do_not_know_is_shown(self):
        stats = statistics(SAXPY)
        for figures in stats["kernels"][0], stats["total"]:
            states = figures["warp_states"]
            states["tlb_miss"] = states.pop("long_scoreboard")
        self.open(report(stats)[0])
        part = states["tlb_miss"] / stats["total"]["warp_cycles"]
        self.assertEqual(meters("stalls")["Tlb miss"], percent(part))

    def test_a_sampled_run_marks_its_estimates(self):
        launch = "{kernel: streams, grid: 132, block: 256, args: [in, in], repeat: 40}"
        stats = statistics("--profile", "--sample", manifest("repeats", [launch]))
        self.open(report(stats)[0])
        estimated = stats["total"]["estimated_launches"]
        self.assertIn(f"samples for {estimated} of the 40 launches", browser.text(".notice"))
        self.assertEqual(browser.text(".cost b"), f"≈ {stats['total']['time_ns'] / 1000:.3g} µs")

    def test_a_fault_leaves_a_page_of_the_finished_launches(self):
        launches = [f"{{kernel: streams, grid: {n}, block: 256, args: [in, in]}}" for n in (1, 999)]
        done = heddle("run", "--report", "fault.html", manifest("fault", launches))
        self.assertEqual(done.returncode, 3, done.stderr)
        self.open(FOLDER / "fault.html")
        self.assertRegex(browser.text(".notice"), "(?s)^Partial.*streams")
        self.assertEqual(tile("timeline", "Launches"), "1")
        self.assertEqual(len(browser.texts(".cuda .focus")), 1)

    def test_a_run_of_no_launches(self):
        self.open(report(repeated(statistics(SAXPY), 0, 1))[0])
        self.assertEqual(browser.text(".notice b"), "No launches.")

    def test_many_launches_make_a_small_page_that_zooms(self):
        page, _ = report(repeated(statistics(SAXPY), 20_000, 12))
        self.assertLess(page.stat().st_size, 1_000_000)
        self.open(page)
        self.assertEqual(tile("timeline", "Launches"), "20,000")
        self.assertEqual(browser.texts(".lane")[-1], "other kernels")
        bars = len(browser.texts(".launch"))
        x, y = browser.centre("#launches .chart")
        browser.mouse("Pressed", x, y)
        browser.mouse("Released", x + 50, y)
        self.assertLess(len(browser.texts(".launch")), bars / 10)
        browser.click("#launches button")
        self.assertEqual(len(browser.texts(".launch")), bars)

    def test_a_line_far_down_a_long_listing_is_brought_into_view(self):
        stats = statistics("--profile", TRANSPOSE)
        instructions = stats["profiles"][0]["instructions"]
        idle = {"function": instructions[0]["function"], "ptx": "mov.b32 %r1, 0;", "ptx_line": 1}
        instructions[:] = [idle] * 3000 + instructions + [idle] * 3000
        self.open(report(stats)[0])
        browser.click(".quote")
        self.assertRegex(browser.text(".ptx .focus .text"), r"^ld\.shared")
        pane, row = browser.each(".ptx .rows, .ptx .focus", "e.getBoundingClientRect().toJSON()")
        self.assertTrue(pane["top"] < row["top"] < pane["bottom"], (pane, row))

    def test_a_long_name_is_cut_to_its_last_part_and_given_in_full(self):
        stats = statistics(SAXPY)
        stats["kernels"][0]["name"] = "_ZN7library6detail4scanINS_" + f"200{'P' * 200}EEEvPf"
        self.open(report(stats)[0])
        self.assertEqual(browser.texts(".name, .lane"), ["scan<…>"] * 3)
        signature = f"void library::detail::scan<library::{'P' * 200}>(float*)"
        self.assertEqual(browser.text(".signature"), signature)

    def test_names_full_of_markup_stay_text(self):
        stats = statistics("--profile", TRANSPOSE)
        stats["kernels"][0]["name"] = stats["config"]["name"] = CLOSING_MARKUP
        stats["profiles"][0]["ptx_file"] = CLOSING_MARKUP
        for instruction in stats["profiles"][0]["instructions"]:
            instruction.update(ptx=CLOSING_MARKUP, labels=[CLOSING_MARKUP])
        for source in stats["sources"]:
            source.update(path=MARKUP, text=f"{CLOSING_MARKUP}\r\n" * 20)
        self.open(report({**stats, "partial": True, "partial_reason": CLOSING_MARKUP}, MARKUP)[0])
        self.assertEqual(browser.text("h1"), f"{MARKUP}.json")
        self.assertEqual(browser.evaluate("document.title"), f"{MARKUP}.json · Heddle")
        for selector in ("#kernel h2", ".cuda .focus .text", ".ptx .focus .text"):
            self.assertEqual(browser.text(selector), CLOSING_MARKUP)
        self.assertEqual(browser.text(".reasons > .quote .place"), f"{MARKUP}:17")
        self.assertIn(CLOSING_MARKUP, browser.text(".notice"))
        browser.hover(".launch")
        self.assertIn("<img", browser.text("#tooltip"))
        browser.click("#config summary")
        self.assertEqual(browser.each("img, script", "e.tagName"), ["SCRIPT", "SCRIPT"])


class Sweep(PageTest):
    SIZES = {"1 GiB": 1024, "512 KiB": 0.5, "8 MiB": 8, "64 MiB": 64}

    def open_sweep(self, axes, statistics, rows, title="L2 against SMs"):
        text = "".join(
            "\t".join(map(str, row)) + "\n" for row in [[title], axes, statistics, *rows]
        )
        program = BUILD / "tests/tools/report/write_sweep_page"
        (FOLDER / "sweep.html").write_bytes(subprocess.check_output([program], input=text.encode()))
        self.open(FOLDER / "sweep.html")

    def open_grid(self):
        rows = []
        for workload, size, sms, scheduler in itertools.product(
            ["stencil", "spmv", "gemm"], self.SIZES, [32, 64, 132], ["oldest", "round_robin"]
        ):
            mib = self.SIZES[size]
            cycles = int((2e6 if scheduler == "oldest" else 3e6) / sms + 2e4 / mib**0.5)
            failure = (
                "it ran out of memory" if (workload, size, sms) == ("spmv", "8 MiB", 64) else ""
            )
            rows.append([workload, size, sms, scheduler, cycles, mib / (mib + 8), failure])
        self.open_sweep(["l2.size", "sm.count", "sm.scheduler"], ["cycles", "l2_hit_rate"], rows)

    FIRST = ".statistic:first-child .card:first-child"

    def test_a_grid_has_a_panel_for_each_workload_and_a_line_for_each_value(self):
        self.open_grid()
        self.assertEqual(browser.texts(".statistic h2"), ["cycles", "l2_hit_rate"])
        self.assertEqual(browser.texts(".statistic h3"), ["stencil", "spmv", "gemm"] * 2)
        self.assertEqual(
            browser.texts(f"{self.FIRST} .x .tick"), ["512 KiB", "8 MiB", "64 MiB", "1 GiB"]
        )
        self.assertEqual(browser.texts(f"{self.FIRST} .legend span"), ["32", "64", "132"])
        self.assertEqual(browser.texts(".y .tick")[-1], "100%")
        # The second point of the first line, read off the vertical axis.
        ticks = browser.texts(f"{self.FIRST} .y .tick")
        bottom, *_, top = browser.each(f"{self.FIRST} .y .grid", "e.getBBox().y")
        height = browser.each(f"{self.FIRST} .point", "e.cy.baseVal.value")[1]
        read = (bottom - height) / (bottom - top) * 1000 * float(ticks[-1].removesuffix("k"))
        self.assertAlmostEqual(read, 69571, delta=1)
        browser.hover(f"{self.FIRST} .point", 1)
        self.assertEqual(browser.texts("#tooltip b"), ["8 MiB", "32", "oldest", "69,571"])

    def test_failed_points_are_marked_and_listed(self):
        self.open_grid()
        self.assertIn("2 points failed", browser.text(".notice"))
        self.assertEqual(len(browser.texts(".failed")), 2)
        self.assertEqual(
            browser.texts("#failures tbody tr:first-child td"),
            ["spmv", "8 MiB", "64", "oldest", "it ran out of memory"],
        )

    def test_the_reader_chooses_the_axes(self):
        self.open_grid()
        browser.choose(".choice:nth-child(3) select", "round_robin")
        browser.hover(f"{self.FIRST} .point", 1)
        self.assertEqual(browser.texts("#tooltip b")[-1], "100,821")
        browser.choose(".choice:first-child select", "sm.scheduler")
        self.assertEqual(browser.texts("#tooltip"), [])
        self.assertEqual(browser.texts(f"{self.FIRST} .x .tick"), ["oldest", "round_robin"])
        self.assertEqual(len(browser.texts(f"{self.FIRST} rect.point")), 6)
        browser.click(".segmented button", "Relative to the first point")
        self.assertIn("1×", browser.texts(f"{self.FIRST} .y .tick"))

    def test_an_axis_that_a_workload_lacks_is_left_out_of_its_panel(self):
        rows = [["a", n, sms, n * sms] for n in (1, 2) for sms in (8, 16)]
        rows += [["b", "", sms, sms] for sms in (8, 16)] + [["c", 1, 8, ""]]
        self.open_sweep(["n", "sm.count"], ["dram_read_bytes"], rows)
        self.assertEqual(browser.texts(".x .title"), ["n", "sm.count"])
        self.assertEqual(browser.text(".aside"), "No point has a value.")

    def test_one_axis_no_axis_and_no_points(self):
        self.open_sweep([], ["cycles"], [])
        self.assertIn("0 simulated points", browser.text(".heading"))
        self.open_sweep([], ["cycles"], [["a", 0]])
        self.assertEqual(len(browser.texts(".point")), 1)
        self.assertEqual(browser.texts(".y .tick"), ["0"])
        self.open_sweep(["n"], ["time_ns"], [["a", n, 1500 * n] for n in range(1, 41)])
        self.assertEqual(len(browser.texts(".point")), 40)
        self.assertEqual(browser.texts(".y .tick")[-1], "60 µs")

    def test_sweep_names_full_of_markup_stay_text(self):
        name = CLOSING_MARKUP
        rows = [[name, name, 1], [name, "plain", "", name]]
        self.open_sweep([name], [name], rows, title=name)
        for selector in ("h1", ".statistic h2", ".statistic h3", "td.cause"):
            self.assertEqual(browser.text(selector), name)
        browser.hover(".point")
        self.assertEqual(browser.text("#tooltip strong"), name)
        browser.click("#results summary")
        self.assertEqual(browser.each("img, script", "e.tagName"), ["SCRIPT", "SCRIPT"])


if __name__ == "__main__":
    if not PROGRAM:
        print("skipped: there is no chromium-headless-shell, which Debian has and Ubuntu lacks")
        sys.exit(77)
    unittest.main()
