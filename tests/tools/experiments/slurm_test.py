"""Runs suites and sweeps on the real Slurm that `with_slurm` starts."""

import os
import re
import shutil
import signal
import subprocess
import unittest
from pathlib import Path

from support import MARKUP, NEXT_LINE, InFolder, compile_plugin, is_running, wait_until

ON_SLURM = ("sweep", "study.yaml", "--executor", "slurm")
FALTERING = """#!/bin/sh
echo >>calls
[ $(wc -l <calls) != 2 ] && exec {} "$@"
echo Socket timed out >&2
exit 1
"""


def queue(fields="%i"):
    command = ["squeue", "--noheader", "--array", f"--format={fields}"]
    return subprocess.check_output(command, text=True).splitlines()


class Slurm(InFolder):
    def setUp(self):
        super().setUp()
        self.write_gated_study()
        self.addCleanup(wait_until, lambda: not queue())
        self.addCleanup(subprocess.run, ["scancel", f"--user={os.getuid()}"], check=True)

    def local_table(self):
        self.heddle(0, "sweep", "study.yaml", "--store", "local", "--csv", "local.csv")
        return self.read("local.csv")

    def job_of(self, pid):
        variables = Path(f"/proc/{pid}/environ").read_bytes().decode(errors="replace")
        return "_".join(
            re.search(f"SLURM_ARRAY_{n}_ID=(\\d+)", variables)[1] for n in ("JOB", "TASK")
        )

    def test_the_daemons_listen_on_loopback_only(self):
        config = Path(os.environ["SLURM_CONF"]).read_text()
        ports = [f":{int(port):04X}" for port in re.findall(r"Port=(\d+)", config)]
        sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
        listening = [each[1] for each in sockets if each[3] == "0A" and each[1][-5:] in ports]
        self.assertEqual([address[6:8] for address in listening], ["7F", "7F"])

    def test_a_sweep_whose_submitter_is_killed_resumes_to_the_same_table(self):
        table = self.local_table()
        self.shut_gate()
        # With so few in the queue, some points are still to be submitted.
        first = self.start(*ON_SLURM, "--jobs", "1")
        self.await_arrival()
        first.kill()
        self.finish(-signal.SIGKILL, first)
        before = self.kept()
        self.assertEqual(len(before), 3)
        second = self.start(*ON_SLURM)
        wait_until(lambda: len(self.kept()) == 6)
        self.open_gate()
        err = self.finish(0, second).err
        self.assertIn("Submitted 3 points", err)
        self.assertIn("Waiting for 1 Slurm task of an earlier command", err)
        self.assertEqual(len(self.read("started").split()), 1)
        self.assertEqual(self.read("study.csv"), table)
        self.assertLess(before.items(), self.kept().items())

    def test_jobs_load_the_studys_plugins(self):
        compile_plugin(NEXT_LINE.read_text(), self.folder / "next_line.so")
        grid = "grid: {l1.prefetcher: next_line, l1.prefetcher.degree: [1, 4]}"
        self.write("study.yaml", f"{grid}\nplugins: next_line.so\nworkloads: [saxpy.yaml]")
        table = self.local_table()
        self.heddle(0, *ON_SLURM)
        self.assertEqual(self.read("study.csv"), table)
        self.assertGreater(int(self.rows()[0]["l1.prefetcher.issued"]), 0)

    def test_cancelled_and_killed_jobs_are_submitted_again(self):
        table = self.local_table()
        self.edit("study.yaml", "workloads:", "slurm: {attempts: 4}\nworkloads:")
        self.shut_gate()
        process = self.start(*ON_SLURM)
        subprocess.run(["scancel", self.job_of(self.await_arrival(1))], check=True)
        job = self.job_of(self.await_arrival(2))
        subprocess.run(["scancel", "--signal=KILL", "--full", job], check=True)
        os.kill(self.await_arrival(3), signal.SIGKILL)
        self.await_arrival(4)
        self.open_gate()
        err = self.finish(0, process).err
        # MaxArraySize is 4.
        self.assertEqual(re.findall(r"Submitted (\d) point", err), ["4", "3", "1", "1", "1"])
        self.assertEqual(self.read("study.csv"), table)

    def test_a_job_that_is_always_cancelled_fails_alone(self):
        self.edit("study.yaml", "workloads:", "slurm: {attempts: 1}\nworkloads:")
        self.shut_gate()
        process = self.start(*ON_SLURM)
        subprocess.run(["scancel", self.job_of(self.await_arrival())], check=True)
        self.assertIn("6 passed, 1 failed", self.finish(1, process).err)
        self.assertIn("ended as CANCELLED without a result", self.rows()[3]["cause"])

    def test_settings_reach_the_jobs_and_waiting_ones_survive_cancelling(self):
        self.edit("study.yaml", "workloads:", "slurm: {time: 2 h, memory: 1G, cpus: 2}\nworkloads:")
        process = self.start(*ON_SLURM, "--partition", "closed", "--memory", "1.5 GiB")
        wait_until(lambda: len(queue()) == 7)
        self.assertEqual(set(queue("%P %l %m %c")), {"closed 2:00:00 1.50G 2"})
        first = set(queue())
        subprocess.run(["scancel", "--partition=closed"], check=True)
        wait_until(lambda: len(set(queue()) - first) == 7)
        process.send_signal(signal.SIGINT)
        self.assertIn("Cancelled 7 Slurm tasks", self.finish(-signal.SIGINT, process).err)
        self.assertEqual(queue(), [])

    def test_an_interrupt_stops_running_jobs(self):
        self.shut_gate()
        process = self.start(*ON_SLURM, "--filter", "gate")
        waiting = self.await_arrival()
        process.send_signal(signal.SIGINT)
        self.finish(-signal.SIGINT, process)
        wait_until(lambda: not is_running(waiting))

    def test_a_refused_submission_says_why(self):
        err = self.heddle(1, *ON_SLURM, "--partition", "absent").err
        self.assertIn("invalid partition specified: absent", err)

    def test_a_suite_with_markup_in_its_paths_and_a_controller_that_falters(self):
        self.write("bad.yaml", self.read("saxpy.yaml").replace("2.0", "3.0"))
        self.write("suite.yaml", "workloads: [saxpy.yaml, bad.yaml]")
        self.write("bin/squeue", FALTERING.format(shutil.which("squeue")))
        arguments = [
            "suite",
            "suite.yaml",
            "--update",
            "--executor",
            "slurm",
            "--partition",
            "other",
        ]
        store = f"{MARKUP}\n#SBATCH --bad"
        path = f"{self.folder}/bin:{os.environ['PATH']}"
        done = self.heddle(1, *arguments, "--store", store, PATH=path, SQUEUE_PARTITION="main")
        self.assertIn("Socket timed out", done.err)
        self.assertEqual(done.err.count("Submitted"), 1)
        self.assertRegex(done.out, r"FAILED bad/h100\n.*\n.*bad.yaml:10:3: error")
        self.assertIn("saxpy/h100", self.read("suite.baseline.yaml"))
        self.assertEqual(list(self.folder.rglob("pwned")), [])


if __name__ == "__main__":
    unittest.main()
