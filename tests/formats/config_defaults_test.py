"""A config that lacks the keys added since its release keeps its values, and gets the rest."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HEDDLE = Path(sys.argv.pop(1)).resolve()
RELEASED_CONFIG = Path(__file__).with_name("config-1.yaml")


def show(config):
    return subprocess.check_output([HEDDLE, "config", "show", config], text=True)


def keyed_lines(text):
    section = ""
    for line in text.splitlines(keepends=True):
        key = line.split(":")[0]
        section = section if key.startswith(" ") else key
        yield section, key, line


class ConfigDefaults(unittest.TestCase):
    def test_the_released_keys_alone_describe_each_shipped_gpu(self):
        released = {(section, key) for section, key, _ in keyed_lines(RELEASED_CONFIG.read_text())}
        for name in "h100", "h200", "a100", "v100", "p100":
            shipped = list(keyed_lines(show(name)))
            saved = [
                line
                for section, key, line in shipped
                if section in ("machine_ops", "instructions") or (section, key) in released
            ]
            self.assertNotIn("scoreboard_slots", "".join(saved))
            with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file:
                file.writelines(saved)
                file.flush()
                opened = list(keyed_lines(show(file.name)))
            self.assertEqual([entry[:2] for entry in opened], [entry[:2] for entry in shipped])
            implied = [line for _, key, line in shipped if key in ("  barriers", "  fetch_latency")]
            self.assertLessEqual({*saved, *implied}, {line for _, _, line in opened}, name)


if __name__ == "__main__":
    unittest.main()
