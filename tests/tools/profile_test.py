"""`heddle run --profile` and `--trace`, from the command line."""

import json
import shutil
import subprocess
import sys
import tempfile
import unittest
from collections import Counter, defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(sys.argv.pop(1))
TRANSPOSE = [ROOT / "workloads/examples/transpose.yaml", "--param", "n=256"]
HISTOGRAM = [ROOT / "workloads/examples/histogram.yaml"]
SEARCH = ["--", BUILD / "workloads/bfs", "4096"]
TWO_SEARCHES = ["--", "sh", "-c", '"$0" 100; "$0" 200', BUILD / "workloads/bfs"]


def run(option, *arguments):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "out.json"
        done = subprocess.run(
            [BUILD / "heddle", "run", option, path, *arguments], capture_output=True, text=True
        )
        return json.loads(path.read_text()) if path.exists() else None, done


def sums(entries):
    total = Counter()
    for entry in entries:
        total.update(entry["warp_states"])
        total.update({key: value for key, value in entry.items() if isinstance(value, int)})
    return total


def source_line(stats, instruction):
    text = stats["sources"][instruction["source"]]["text"]
    return text.splitlines()[instruction["source_line"] - 1]


class Profile(unittest.TestCase):
    def test_lines_and_intervals_add_up_to_the_totals(self):
        for workload in [TRANSPOSE, HISTOGRAM, SEARCH, TWO_SEARCHES]:
            stats, _ = run("--stats", "--profile", *workload)
            total = stats["total"]
            self.assertEqual(len(stats["profiles"]), len({k["name"] for k in stats["kernels"]}))
            keys = [*total["warp_states"], "issued_uops", "fp32_flop"]
            keys += [
                key
                for key in total
                if key.endswith(("_instructions", "_requests", "_sectors", "_passes", "_conflicts"))
                and not key.startswith("l2_")
            ]
            for index, profile in enumerate(stats["profiles"]):
                launches = [launch for launch in stats["kernels"] if launch["profile"] == index]
                self.assertEqual(profile["launches"], len(launches))
                by_line, by_launch = sums(profile["instructions"]), sums(launches)
                self.assertEqual([by_line[key] for key in keys], [by_launch[key] for key in keys])
            self.assertEqual(sum(total["warp_states"].values()), total["warp_cycles"])
            activity = stats["activity"]
            for key in ["issued_uops", "warp_cycles", "active_sm_cycles"]:
                self.assertEqual(sum(activity[key]), total[key])
            moved = total["dram_read_bytes"] + total["dram_write_bytes"]
            self.assertEqual(sum(activity["dram_bytes"]), moved)

    def test_profiling_changes_no_statistic(self):
        plain, _ = run("--stats", "--threads", "1", *SEARCH)
        profiled, _ = run("--stats", "--threads", "2", "--profile", *SEARCH)
        self.assertEqual(plain["total"], profiled["total"])
        self.assertNotIn("profiles", plain)

    def test_a_conflict_is_charged_to_its_source_line(self):
        stats, _ = run("--stats", "--profile", *TRANSPOSE)
        instructions = stats["profiles"][0]["instructions"]
        guilty = [entry for entry in instructions if "shared_bank_conflicts" in entry]
        self.assertEqual(sums(guilty)["shared_bank_conflicts"], 31 * 256 * 256 // 32)
        for instruction in guilty:
            self.assertIn("ld.shared", instruction["ptx"])
            self.assertIn("tile[threadIdx.x][row]", source_line(stats, instruction))

    def test_the_toolkits_functions_count_for_the_line_that_calls_them(self):
        stats, _ = run("--stats", "--profile", *HISTOGRAM)
        instructions = stats["profiles"][0]["instructions"]
        atomics = [entry for entry in instructions if "atomic_requests" in entry]
        self.assertTrue(atomics)
        self.assertEqual([Path(file["path"]).name for file in stats["sources"]], ["histogram.cu"])
        self.assertIn("atomicAdd", source_line(stats, atomics[0]))

    def test_so_do_the_templates_of_its_libraries(self):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "k.cu").write_text(
                "#include <cuda/atomic>\n"
                "__global__ void k(int* p) {\n"
                "  cuda::atomic_ref<int>(p[0]).fetch_add(1);\n"
                "  cuda::atomic_ref<int>(p[1]).fetch_add(1);\n"
                "}\n"
            )
            Path(folder, "k.yaml").write_text(
                "module: k.cu\nbuffers: {p: {type: s32, count: 2}}\n"
                "launches: [{kernel: k, grid: 1, block: 1, args: [p]}]\n"
            )
            stats, _ = run("--stats", "--profile", Path(folder, "k.yaml"))
        self.assertEqual([Path(file["path"]).name for file in stats["sources"]], ["k.cu"])
        instructions = stats["profiles"][0]["instructions"]
        lines = [entry["source_line"] for entry in instructions if "atomic_requests" in entry]
        self.assertEqual(lines, [3, 4])

    def test_source_is_found_under_any_name_and_never_replaced(self):
        with tempfile.TemporaryDirectory(suffix=" José 文") as folder:
            source, manifest = (
                shutil.copy(TRANSPOSE[0].with_suffix(suffix), folder) for suffix in [".cu", ".yaml"]
            )
            stats, _ = run("--stats", "--profile", manifest, "--param", "n=32")
            self.assertEqual(stats["sources"], [{"path": source, "text": Path(source).read_text()}])
            data = Path(shutil.copy(source, f"{folder}/data"))
            for output in [source, data]:
                _, done = run("--stats", "--report", output, *SEARCH, f"--in={data}")
                self.assertEqual((done.returncode, done.stdout), (1, ""))
                self.assertEqual(Path(output).read_text(), stats["sources"][0]["text"])

    def test_the_tensor_cores_are_active_only_while_they_multiply(self):
        gemm = BUILD / "workloads/regression/hopper_gemm"
        stats, _ = run("--stats", "--profile", "--set", "sm.count=2", "--", gemm, "512")
        cycles = stats["activity"]["tensor_cycles"]
        self.assertEqual(sum(cycles), stats["total"]["tensor_cycles"])
        self.assertEqual((cycles[0], cycles[-1]), (0, 0))
        self.assertLess(max(cycles), sum(cycles) / 10)

    def test_every_key_is_documented(self):
        stats, _ = run("--stats", "--profile", *TRANSPOSE)
        manual = (ROOT / "docs/statistics.md").read_text()
        profile = stats["profiles"][0]
        parts = [stats, stats["peaks"], stats["kernels"][0], stats["total"], stats["host"], profile]
        parts += [stats["total"]["warp_states"], stats["activity"], stats["sources"][0]]
        for key in {key for part in parts + profile["instructions"] for key in part}:
            self.assertTrue(f"`{key}`" in manual, key)

    def test_peaks_are_those_of_the_data_sheet(self):
        peaks = run("--stats", *TRANSPOSE)[0]["peaks"]
        self.assertAlmostEqual(peaks["fp32_flop_per_second"] / 1e12, 67, delta=0.5)
        self.assertAlmostEqual(peaks["fp64_flop_per_second"] / 1e12, 33.5, delta=0.5)
        self.assertAlmostEqual(peaks["dram_bytes_per_second"] / 1e12, 3.35, delta=0.01)


class Trace(unittest.TestCase):
    def slices(self, *arguments):
        """By kind. A track's slices must nest, or a viewer drops them."""
        trace, done = run("--trace", *arguments)
        self.assertEqual(done.returncode, 0, done.stderr)
        kinds, tracks = defaultdict(list), defaultdict(list)
        for event in trace["traceEvents"]:
            if event["ph"] == "X":
                kinds[event["cat"]].append(event)
                start = round(1000 * event["ts"])
                tracks[event["tid"]].append((start, -start - round(1000 * event["dur"])))
        for spans in tracks.values():
            open_until = []
            for start, negated_end in sorted(spans):
                open_until = [end for end in open_until if end > start]
                self.assertLessEqual(-negated_end, min(open_until, default=-negated_end))
                open_until.append(-negated_end)
        return kinds, done.stderr

    def test_it_holds_every_launch_block_and_warp(self):
        total = run("--stats", "--set", "sm.count=1", *SEARCH)[0]["total"]
        kinds, _ = self.slices("--set", "sm.count=1", *SEARCH)
        for kind in ["launches", "blocks", "warps"]:
            self.assertEqual(len(kinds[kind]), total[kind])
        self.assertEqual(
            sum(warp["args"]["cycles"] for warp in kinds["warps"]), total["warp_cycles"]
        )

    def test_filters_keep_it_small(self):
        kinds, _ = self.slices("--trace-detail", "blocks", "--trace-launch", "2", *SEARCH)
        self.assertEqual(set(kinds), {"launches", "blocks"})
        self.assertEqual({block["args"]["launch"] for block in kinds["blocks"]}, {2})
        kinds, _ = self.slices("--trace-detail", "instructions", "--trace-sm", "3", *TRANSPOSE)
        self.assertEqual([block["name"] for block in kinds["blocks"]], ["block (3,0,0)"])
        self.assertEqual(sum(event["name"] == "BAR" for event in kinds["warps"]), 8)
        kinds, warning = self.slices("--trace-events", "10", *TRANSPOSE)
        self.assertEqual(len(kinds["blocks"] + kinds["warps"]), 10)
        self.assertIn("the trace stops at 10 events", warning)

    def test_a_stopped_launch_shows_its_running_warps(self):
        trace, done = run("--trace", "--max-cycles", "4100", *TRANSPOSE)
        self.assertEqual(done.returncode, 3)
        self.assertEqual(sum(event["ph"] == "B" for event in trace["traceEvents"]), 64 * 8)

    def test_wrong_usage_is_refused_before_the_run(self):
        for arguments, message in [
            (["--trace-sm", "132"], "there is no SM 132"),
            (["--functional"], "excludes --trace"),
            (["--trace-launch", "x"], "'x' is not N"),
        ]:
            trace, done = run("--trace", *arguments, *TRANSPOSE)
            self.assertEqual((trace, done.returncode), (None, 2))
            self.assertIn(message, done.stderr)


unittest.main()
