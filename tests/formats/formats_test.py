"""Files as users stored them still open whole, however they were saved, and newer ones are refused.

Never change a sample once its format is released. Packed modules are in tests/frontend/packed, and
suites, studies and their results in tests/tools/experiments/stored.
"""

import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
HEDDLE = Path(sys.argv.pop(1)).resolve()
COMMANDS = {
    "config-1.yaml": ["config", "show"],
    "manifest-1.yaml": ["run"],
    "spec-1.yaml": ["lex", "text", "--spec"],
    "statistics-1.json": ["report"],
}


class Formats(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = shutil.copytree(HERE, Path(folder.name) / "mes données")
        (self.folder / "text").write_text("if (Ab 12);")

    def open(self, name, status=0):
        command = [HEDDLE, *COMMANDS[name], self.folder / name]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, encoding="utf-8")
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout if status == 0 else done.stderr

    def test_a_config_keeps_every_value(self):
        stored = (HERE / "config-1.yaml").read_text().splitlines()
        shown = iter(self.open("config-1.yaml").splitlines())
        for line in stored[1:]:
            self.assertIn(line.replace(") mod 64", ") mod slices"), shown)

    def test_a_saved_config_follows_its_geometry_as_the_shipped_one_does(self):
        spread = "(address floordiv 512 + address floordiv 32768 + address floordiv 2097152)"
        half = "(address floordiv 4096 + address floordiv 65536 + address floordiv 1048576)"
        pascal = "(address floordiv 512 + address floordiv 16384 + address floordiv 524288)"
        released = {
            "h100": f"2 * ({spread} mod 40) + {half} mod 2",
            "h200": f"2 * ({spread} mod 48) + {half} mod 2",
            "a100": f"2 * ({spread} mod 40) + {half} mod 2",
            "v100": f"{spread} mod 64",
            "p100": f"{pascal} mod 32",
        }

        def show(config, *options):
            command = [HEDDLE, "config", "show", config, *options]
            return subprocess.check_output(command, text=True)

        options = ["--set=l2.slices=960", "--set=dram.channels=960", "--set=l1.latency=5"]
        for name, hash_ in released.items():
            text = re.sub(r"slice_of: .*", f"slice_of: {hash_}", show(name))
            text = re.sub(r"  (barriers|max_fixed_latency|fetch_latency): .*\n", "", text)
            (self.folder / "saved.yaml").write_text(text)
            self.assertEqual(show(self.folder / "saved.yaml", *options), show(name, *options))

    def test_a_manifest_meets_its_expectations(self):
        self.assertEqual(self.open("manifest-1.yaml").count(": as expected\n"), 3)
        saved = (self.folder / "y.npy").read_bytes()
        self.assertEqual(saved, (HERE / "manifest-1.npy").read_bytes())

    def test_a_spec_gives_its_tokens(self):
        tokens = [line.split("\t") for line in self.open("spec-1.yaml").splitlines()]
        kinds = [token[2] for token in tokens]
        self.assertEqual(kinds, ["word", "open", "name", "number", "close", "end"])
        self.assertEqual(tokens[3], ["7", "2", "number", "integer=12"])

    def test_statistics_give_a_report(self):
        self.open("statistics-1.json")
        self.assertIn("red.global.add.u32", (self.folder / "statistics-1.html").read_text())

    def test_a_newer_format_is_refused_before_what_it_adds(self):
        for name in COMMANDS:
            text = (HERE / name).read_text().replace("format: 1", "novel: 1\nformat: 2", 1)
            (self.folder / name).write_text(text.replace('"format": 1', '"format": 2', 1))
            self.assertRegex(self.open(name, status=1), "format 2 needs a newer Heddle")

    def test_how_a_file_was_saved_does_not_matter(self):
        for name in "config-1.yaml", "manifest-1.yaml", "spec-1.yaml":
            clean = self.open(name)
            text = "# Größe, 大小\n" + (HERE / name).read_text().rstrip()
            for saved in (
                text.replace("\n", "\r\n").encode("utf-8-sig"),
                text.replace("\n", "\r\n").encode("utf-16"),
                text.replace(": ", ":\t").encode(),
                text.encode("cp1252", errors="replace"),
            ):
                (self.folder / name).write_bytes(saved)
                self.assertEqual(self.open(name), clean, name)


if __name__ == "__main__":
    unittest.main()
