"""Memory does not grow with the length of a job, and samples written and lost add up."""

import os
import platform
import re
import signal
import subprocess
from pathlib import Path

from harness import PERFWICK, Case, Word, old_perf, wait_until
from peaks import assert_flat, peak_mib
from perfdata_writer import Form
from programs import SamplingCase, build
from raw_traces import PSB, PSBEND, TraceWriter
from samples import assert_path, inside, read_samples

FAULTS: list[Word] = ["record", "-N", "-e", "page-faults:u"]


class Recorder(SamplingCase):
    def test_processes_that_have_ended_are_dropped_and_no_other(self) -> None:
        words: list[Word] = [*FAULTS, "-c", 50, "--call-graph", "live,512", "--", build("churn.c")]
        assert_flat(self, peak_mib(self, *words, 1200), peak_mib(self, *words, 4000), 8)
        assert_path(self, read_samples(self), "breed", "survivor")

    def test_frames_are_dropped_and_made_again(self) -> None:
        if platform.machine() != "x86_64":
            self.skipTest("the code is assembled for x86-64")
        words: list[Word] = [*FAULTS, "-c", 1, "--call-graph", "live,9216", "--", build("call_sites.c")]
        assert_flat(self, peak_mib(self, *words, 150), peak_mib(self, *words, 700), 24)
        stacks = self.wick("script", "-F", "sym,ip", "--max-stack", 2000).out.split("\n\n")
        deepest = [stack for stack in stacks if stack.count(" sites") == 1000]
        self.assertGreater(len(deepest), 150)
        self.assertEqual([stack for stack in stacks if " sites" in stack and " main" not in stack], [])

    def test_a_binary_that_was_closed_is_opened_again(self) -> None:
        script = '"$0" faults 100; "$1" 1100; "$0" faults 100'
        command: list[Word] = ["sh", "-c", script, build("stacks.c"), build("churn.c")]
        self.wick(*FAULTS, "-c", 3, "--call-graph", "live,1024", "--", *command)
        samples = read_samples(self)
        self.assertEqual(len({sample.pid for sample in inside(samples, "scene_faults")}), 2)
        assert_path(self, samples, "main", "scene_faults")

    def test_written_and_lost_add_up_to_the_very_sample(self) -> None:
        """Each line makes the workload fault 3,000 times. During the second the recorder is stopped."""
        workload = self.start(build("faults.c"), 3000, stdin=subprocess.PIPE, bufsize=0)

        def run_round(number: int) -> None:
            workload.process.stdin.write(b"\n")
            workload.wait_for(f"round {number}")

        run_round(1)  # which brings in the workload's own code
        words: list[Word] = ["-c", 1, "--call-graph", "live,1024", "-m", "256K", "-p", workload.pid]
        recorder = self.start(PERFWICK, *FAULTS, *words)
        recorder.wait_for("press Ctrl-C")
        run_round(2)
        os.kill(recorder.pid, signal.SIGSTOP)
        state = Path(f"/proc/{recorder.pid}/stat")
        wait_until(lambda: ") T " in state.read_text(), "the recorder has stopped")
        run_round(3)
        os.kill(recorder.pid, signal.SIGCONT)
        run_round(4)
        os.kill(recorder.pid, signal.SIGINT)
        told = recorder.finish().err
        (lost,) = map(int, re.findall(r"(\d+) samples \([\d.]+%\) were lost", told))
        (written,) = map(int, re.findall(r"wrote (\d+) samples", told))
        self.assertGreater(lost, 2000)
        self.assertEqual(written + lost, 9000)
        stats = self.call(old_perf(), "report", "--stats").out
        counts = dict(re.findall(r"(\w+) events: +(\d+)", stats))
        self.assertEqual((int(counts["SAMPLE"]), int(counts["LOST_SAMPLES"])), (written, lost))


class PipedTrace(Case):
    def decode(self, pieces: int, folder: Path) -> float:
        writer, piece = TraceWriter(Form(is_pipe=True)), (PSB + PSBEND).ljust(1 << 14, b"\0") * 64
        writer.settings()
        for number in range(pieces):
            writer.piece(piece, offset=number * len(piece))
        (self.folder / "stream").write_bytes(bytes(writer))
        feeder = self.start("cat", "stream", stdout=subprocess.PIPE).process
        with open(self.folder / "out", "w+") as out:
            words = ["script", "--itrace=qqp", "-F", "event"]
            peak = peak_mib(self, *words, stdin=feeder.stdout, stdout=out, env={"TMPDIR": str(folder)})
            out.seek(0)
            self.assertEqual(out.read().count("psb"), 64 * pieces)
        return peak

    def test_it_waits_in_a_file(self) -> None:
        assert_flat(self, self.decode(8, self.folder), self.decode(48, self.folder), 20)
        self.assertEqual(self.files(), ["out", "peak", "stream"])

    def test_or_else_in_memory(self) -> None:
        self.decode(8, self.folder / "missing")
