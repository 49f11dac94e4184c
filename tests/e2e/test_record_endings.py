"""How `record` ends, and what becomes of its output."""

import os
import pty
import signal
import subprocess
from pathlib import Path

from harness import PERFWICK, Job, Word, old_perf
from programs import ENDLESS, SamplingCase, build
from samples import assert_shares, read_samples

# Works for a while, prints its pid, and waits to be ended.
LINGERING = '"$0" 200; echo $$ waits; exec sleep 300'


class Status(SamplingCase):
    def test_the_command_s_fate_is_passed_on(self) -> None:
        for script, status in (("true", 0), ("exit 7", 7), ("kill -USR1 $$", -signal.SIGUSR1)):
            with self.subTest(script):
                self.assertEqual(self.attempt("record", "--", "sh", "-c", script).status, status)
                self.assertIn("COMM events", self.wick("report", "--stats").out)

    def test_the_same_as_under_perf(self) -> None:
        perf = [old_perf(), "record", "--no-bpf-event", "--no-buildid"]
        for command in (["sh", "-c", "exit 7"], ["sh", "-c", "kill -USR1 $$"], ["./missing"]):
            with self.subTest(command):
                expected = self.start(*perf, "--", *command).finish().status
                self.assertEqual(self.attempt("record", "--", *command).status, expected)

    def test_the_command_keeps_its_streams_and_gets_no_others(self) -> None:
        (self.folder / "input").write_text("in\n")
        command = [
            "sh",
            "-c",
            "cat; echo err >&2; ls /proc/self/fd; grep -E 'Sig(Blk|Ign)' /proc/self/status",
        ]
        with open(self.folder / "input", "rb") as first, open(self.folder / "input", "rb") as second:
            self.assertEqual(
                self.wick("record", "-q", "--", *command, stdin=first), self.call(*command, stdin=second)
            )

    def test_the_command_s_output_stays_out_of_a_piped_recording(self) -> None:
        result = self.wick("record", "-q", "-o", "-", "--", "sh", "-c", "echo sp''oken")
        self.assertEqual(result.err, "spoken\n")
        self.assertNotIn(b"spoken", result.data)


class Signals(SamplingCase):
    def linger(self) -> tuple[Job, int]:
        recorder = self.start(PERFWICK, "record", "--", "sh", "-c", LINGERING, build("shares.c"))
        recorder.wait_for("waits")
        return recorder, int(recorder.printed()[0].split()[1])

    def assert_ended(self, recorder: Job, command: int, status: int) -> None:
        self.assertEqual(recorder.finish().status, status)
        self.assertFalse(Path(f"/proc/{command}").exists())
        assert_shares(self, read_samples(self))

    def test_ctrl_c(self) -> None:
        recorder, command = self.linger()
        os.killpg(recorder.pid, signal.SIGINT)
        self.assert_ended(recorder, command, -signal.SIGINT)

    def test_a_signal_to_the_recorder_alone_terminates_the_command(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            with self.subTest(number.name):
                recorder, command = self.linger()
                os.kill(recorder.pid, number)
                self.assert_ended(recorder, command, -signal.SIGTERM)

    def test_a_stopped_command_is_ended_too(self) -> None:
        recorder, command = self.linger()
        os.kill(command, signal.SIGSTOP)
        os.kill(recorder.pid, signal.SIGTERM)
        self.assert_ended(recorder, command, -signal.SIGTERM)

    def test_a_killed_recorder_leaves_a_file_that_is_called_incomplete(self) -> None:
        recorder, _ = self.linger()
        recorder.close()
        result = self.attempt("script")
        self.assertGreater(result.status, 0)
        self.assertIn("did not finish", result.err)


class Output(SamplingCase):
    def test_the_earlier_recording_is_kept(self) -> None:
        self.wick("record", "-o", "run.data", "--", "true")
        first = (self.folder / "run.data").read_bytes()
        self.wick("record", "-o", "run.data", "--", "true")
        self.assertEqual(self.files(), ["run.data", "run.data.old"])
        self.assertEqual((self.folder / "run.data.old").read_bytes(), first)
        self.assertEqual((self.folder / "run.data").stat().st_mode & 0o777, 0o600)

    def test_a_failed_start_leaves_the_earlier_recording_alone(self) -> None:
        (self.folder / "perf.data").write_text("earlier")
        self.assert_refused(
            self.attempt("record", "-e", "cpu-clock:u", "--", "./missing"), "cannot run ./missing"
        )
        self.assertEqual(self.files(), ["perf.data"])
        self.assertEqual((self.folder / "perf.data").read_text(), "earlier")

    def test_the_command_does_not_run_without_somewhere_to_record(self) -> None:
        for output, cause in (("no/perf.data", "No such file"), (".", "Is a directory")):
            self.assert_refused(self.attempt("record", "-o", output, "--", "touch", "ran"), cause)
        self.assertEqual(self.files(), [])

    def test_quiet(self) -> None:
        self.assertEqual(self.wick("record", "-q", "--", "true"), (0, b"", ""))

    def test_not_to_a_terminal(self) -> None:
        ends = pty.openpty()
        for end in ends:
            self.addCleanup(os.close, end)
        self.assert_refused(self.attempt("record", "-o", "-", "--", "true", stdout=ends[1]), "terminal")

    def test_full_disk(self) -> None:
        result = self.attempt("record", "-q", "-o", "/dev/full", "--", build("shares.c"), ENDLESS)
        self.assert_refused(result, "No space left")

    def test_disk_that_fills_up_while_recording(self) -> None:
        for method in ("dwarf", "live"):
            with self.subTest(method):
                words: list[Word] = ["record", "-q", "--call-graph", method, "--", build("shares.c"), ENDLESS]
                result = self.start("sh", "-c", 'ulimit -f 16; exec "$@"', "sh", PERFWICK, *words).finish()
                self.assert_refused(result, "cannot write perf.data: File too large")

    def test_closed_pipe(self) -> None:
        words: list[Word] = ["record", "-q", "-o", "-", "--", "sh", "-c", 'exec "$0" $1 >/dev/null']
        recorder = self.start(PERFWICK, *words, build("shares.c"), ENDLESS, stdout=subprocess.PIPE)
        assert recorder.process.stdout
        self.assertEqual(recorder.process.stdout.read(8), b"PERFILE2")
        recorder.process.stdout.close()
        self.assert_refused(recorder.finish(), "Broken pipe")
