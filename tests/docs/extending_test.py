"""The examples of docs/extending.md work, and the page quotes them truly."""

import json
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "docs/examples"
BUILD = Path(sys.argv.pop(1))


def output_of(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def build_command(target):
    """As ninja runs it, without any `-M` flag that would write into the build folder."""
    line = output_of("ninja", "-C", BUILD, "-t", "commands", "-s", target).splitlines()[-1]
    return shlex.split(re.sub(r"-MD -MQ \S+ -MF \S+", "", line))


def build_patched_command(patch, folder):
    """Compiles only the files that the patch changes or that list every opcode, and links them
    ahead of the built libraries. A new last opcode leaves the other files as they were."""
    patched = re.findall(r"^\+\+\+ b/(\S+)", patch.read_text(), re.MULTILINE)
    sources = {name for name in patched if name.endswith(".cc")}
    listing = ["grep", "-rlE", "--include=*.cc", "kOpcode(Count|Names|Traits)"]
    sources |= set(output_of(*listing, "isa", "frontend", "sim", cwd=ROOT).split())
    for name in {*patched, *sources}:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    output_of("patch", "-p1", "--fuzz=0", "-i", patch, cwd=folder)
    objects = []
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        name = entry["file"].removeprefix("../")
        if name not in sources:
            continue
        objects.append(folder / f"{name}.o")
        words = build_command(entry["output"])
        first_flag = next(i for i, word in enumerate(words) if word.startswith("-"))
        words[first_flag:first_flag] = ["-iquote", folder]
        words[words.index("-o") + 1 :] = [objects[-1], "-O0", "-c", folder / name]
        output_of(*words, cwd=BUILD)
    words = build_command("heddle")
    output = words.index("-o") + 1
    words[output : output + 1] = [folder / "heddle", *objects]
    output_of(*words, cwd=BUILD)
    (folder / "share").symlink_to(BUILD / "share")
    return folder / "heddle"


class Extending(unittest.TestCase):
    def test_the_page_quotes_the_examples(self):
        page = (ROOT / "docs/extending.md").read_text()
        quotes = re.findall(r"```(?:cpp|yaml|diff)\n(.*?)```", page, re.DOTALL)
        examples = "".join(path.read_text() for path in EXAMPLES.rglob("*") if path.is_file())
        self.assertGreater(len(quotes), 4)
        for quote in quotes:
            self.assertIn(" ".join(quote.split()), " ".join(examples.split()))

    def test_a_program_brings_its_own_policies(self):
        printed = output_of(BUILD / "docs/examples/policies")
        plain, least_used, memory_first = (
            {"hits": int(hits), "passed over": int(cycles)}
            for hits, cycles in re.findall(r"(\d+) L1 hits, (\d+) cycles passed over", printed)
        )
        self.assertGreater(least_used["hits"], 1.3 * plain["hits"])
        self.assertNotEqual(memory_first["passed over"], plain["passed over"])

    def test_an_observer_sees_every_instruction_and_line(self):
        manifest = ROOT / "workloads/examples/transpose.yaml"
        printed = output_of(BUILD / "docs/examples/observe", manifest)
        counts = {name: int(count) for name, count in map(str.split, printed.splitlines())}
        self.assertEqual(counts["footprint"], 2 * 4 * 1024**2)
        self.assertEqual(counts["BAR"], 32 * 32 * 8)


class NewInstruction(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        cls.heddle = build_patched_command(EXAMPLES / "clmul/clmul.patch", cls.folder)

    def test_it_computes_and_takes_its_latency(self):
        def cycles(latency):
            stats = self.folder / "stats.json"
            options = ["--config", "gpu.yaml", "--stats", stats]
            options += ["--set", f"machine_ops.CLMUL.latency={latency}"]
            output_of(self.heddle, "run", *options, "power.yaml", cwd=EXAMPLES / "clmul")
            return json.loads(stats.read_text())["total"]["cycles"]

        self.assertEqual(cycles(30) - cycles(20), 4 * 10)

    def test_it_is_scheduled_and_dropped_like_a_shift(self):
        def schedule(ptx):
            """Each micro-op's machine instruction and PTX line, in order of issue."""
            dump = ["dump", "--stage", "uops", "--config", EXAMPLES / "clmul/gpu.yaml", "-"]
            listing = output_of(self.heddle, *dump, input=ptx)
            return re.findall(r"^ +\d+ +(\w+) .*// line (\d+)", listing, re.MULTILINE)

        ptx = (ROOT / "tests/docs/clmul_scheduled.ptx").read_text()
        products = schedule(ptx)
        shifts = schedule(ptx.replace("clmul.b32", "shl.b32"))
        self.assertEqual(products, [(op.replace("SHF", "CLMUL"), line) for op, line in shifts])
        self.assertEqual(
            [op for op, _ in products][-6:], ["LDG", "LDG", "CLMUL", "CLMUL", "STG", "EXIT"]
        )


unittest.main()
