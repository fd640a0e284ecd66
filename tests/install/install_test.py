"""An installation works from another folder after it has been moved, and so do the packages."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = Path(sys.argv.pop(1))
CXX = sys.argv.pop(1)
# No compiler can be found, and nothing says where Heddle's files are.
BARE = {"PATH": "/nonexistent", "HEDDLE_NVCC": "/nonexistent/nvcc"}


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, **options)
    assert done.returncode == 0, f"{command}: {done.stderr.decode(errors='replace')}"
    return os.fsdecode(done.stdout)


class Runs:
    """What any copy of Heddle at `prefix` can do."""

    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name).resolve()
        cls.elsewhere = cls.folder / "elsewhere"
        cls.elsewhere.mkdir()
        cls.prefix = cls.folder / "déplacé ici"
        cls.install().rename(cls.prefix)
        cls.data = cls.prefix / "share/heddle"
        cls.saxpy = cls.data / "workloads/examples/saxpy.yaml"

    def heddle(self, *arguments):
        return output_of(self.prefix / "bin/heddle", *arguments, cwd=self.elsewhere, env=BARE)

    def test_lexes_on_the_simulator(self):
        lex = ["lex", "--spec", self.data / "specs/ptx.yaml", self.saxpy.with_suffix(".ptx")]
        tokens = self.heddle(*lex, "--engine", "sim")
        self.assertGreater(tokens.count("\n"), 100)
        self.assertEqual(tokens, self.heddle(*lex, "--engine", "cpu"))

    def test_runs_ptx_without_a_toolkit(self):
        run = ["run", "--config", "v100", self.saxpy, "--param", "n=4096"]
        self.assertEqual(self.heddle(*run), "y: as expected\n")

    def test_runs_a_cuda_program(self):
        program = shutil.copy(self.data / "build/workloads/sgemm", self.elsewhere)
        self.heddle("run", "--stats", "run.json", "--", program, "64")
        self.assertRegex((self.elsewhere / "run.json").read_text(), r'"cycles": ?[1-9]')


class Installed(Runs, unittest.TestCase):
    @classmethod
    def install(cls):
        stage = cls.folder / "préfixe d'essai"
        output_of("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", stage)
        return next(stage.glob("**/bin/heddle")).parents[1]

    def build(self, library, source, *flags):
        search = next(self.prefix.glob("**/pkgconfig"))
        environment = {**os.environ, "PKG_CONFIG_PATH": str(search)}
        found = output_of("pkg-config", "--cflags", "--libs", library, env=environment)
        program = self.elsewhere / source.stem
        output_of(CXX, *flags, source, "-o", program, *shlex.split(found), cwd=self.elsewhere)
        return program

    def test_a_c_program_builds_with_pkg_config(self):
        program = self.build("heddle-ptx", HERE / "count_kernels.c", "-xc")
        self.assertEqual(output_of(program, env=BARE), "2\n")

    def test_a_plugin_builds_with_pkg_config_and_loads(self):
        source = self.prefix / "share/doc/heddle/docs/examples/next_line.cc"
        plugin = self.build("heddle", source, "-std=c++20", "-shared", "-fPIC")
        shown = self.heddle("config", "show", "--plugin", plugin, "--set=l1.prefetcher=next_line")
        self.assertIn("prefetcher: {name: next_line, degree: 1}", shown)

    def test_a_cpp_program_builds_with_pkg_config_and_finds_the_configs(self):
        source = self.prefix / "share/doc/heddle/docs/examples/observe.cc"
        program = self.build("heddle", source, "-std=c++20", "-MMD")
        shutil.copy(self.saxpy.with_suffix(".ptx"), self.elsewhere)
        manifest = self.elsewhere / "small.yaml"
        manifest.write_text(self.saxpy.read_text().replace("1048576", "1024"))
        # Two arrays of 1,024 floats.
        self.assertIn("footprint\t8192\n", output_of(program, manifest, env=BARE))

        headers = self.prefix / "include/heddle"
        installed = {str(path.relative_to(headers)) for path in headers.rglob("*.h")}
        used = re.findall(r"include/heddle/(\S+)", program.with_suffix(".d").read_text())
        self.assertEqual(installed, set(used))

    def test_the_suite_has_its_programs_and_inputs(self):
        suite = self.data / "workloads/suite.yaml"
        named = re.findall(r"(?:program|manifest|lex): (\S+)", suite.read_text())
        self.assertGreater(len(named), 20)
        for name in named:
            self.assertTrue((suite.parent / name.replace("$build", "../build")).is_file(), name)
        # What is tested is that it runs, since another nvcc gives other cycles.
        self.heddle("suite", suite, "--filter", "fft/h100", "--update", "--baseline", "new.yaml")
        self.assertIn("fft/h100/quick", (self.elsewhere / "new.yaml").read_text())

    def test_the_command_works_through_a_link(self):
        link = self.elsewhere / "link"
        link.symlink_to(self.prefix / "bin/heddle")
        self.assertIn("h100", output_of(link, "config", "list", env=BARE))

    def test_nothing_leads_back_to_the_build(self):
        # The suite's programs name their sources in their line information.
        programs = (self.data / "build/workloads").resolve()
        for path in self.prefix.rglob("*"):
            self.assertTrue(path.resolve(strict=True).is_relative_to(self.prefix), path)
            if path.is_file() and not path.is_relative_to(programs):
                for folder in ROOT / "sim", ROOT / "frontend", ROOT / "configs", BUILD:
                    self.assertFalse(bytes(folder) in path.read_bytes(), f"{folder} is in {path}")


@unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "packages are made on Debian or Ubuntu")
class Packaged(Runs, unittest.TestCase):
    @classmethod
    def install(cls):
        made = output_of(ROOT / "tools/install/make_packages", BUILD, cls.folder / "mes paquets")
        archive, cls.deb = made.splitlines()
        output_of("tar", "-xf", archive, "-C", cls.folder)
        return next(cls.folder.glob("heddle-*"))

    def test_the_archive_brings_its_libraries(self):
        for binary in self.prefix / "bin/heddle", *self.prefix.glob("**/libheddle*.so"):
            for name, path in re.findall(r"(\S+) => (.*) \(", output_of("ldd", binary)):
                if not re.match(r"lib(c|m|dl|pthread|gcc_s|stdc\+\+)\.so", name):
                    self.assertTrue(path.startswith(str(self.prefix)), f"{binary} needs {path}")

    def test_the_deb_asks_for_its_libraries_and_no_toolkit(self):
        depends = output_of("dpkg-deb", "--field", self.deb, "Depends")
        self.assertRegex(depends, "libfmt.*libyaml-cpp")
        self.assertNotRegex(depends, "cuda|-dev")
        listed = output_of("dpkg-deb", "--contents", self.deb)
        self.assertIn("./usr/bin/heddle\n", listed)
        self.assertNotIn("libfmt.so", listed)


if __name__ == "__main__":
    unittest.main()
