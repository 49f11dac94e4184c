"""Whatever goes wrong, inject says why, loses nothing and leaves no temporary file."""

import functools
import signal
import subprocess

import perfdata
from harness import FIXTURES, PERFWICK, Case, Job, Result, Word, wait_until
from perfdata_reader import Recording
from perfdata_writer import Form, Writer
from written import CLASSIC

FILE = (FIXTURES / "x86_64/fp.data").read_bytes()
PIPE = (FIXTURES / "perfwick-0.1/dwarf-pipe.data").read_bytes()
SYMFS = FIXTURES / "x86_64/symfs"
FLAGS = ("--sample-buildids", "--embed-symbols")


def ends_by(job: Job, number: int) -> bool:
    job.process.send_signal(number)
    return job.process.poll() is not None


class Failures(Case):
    def setUp(self) -> None:
        super().setUp()
        self.contents = {"in.data": FILE, "out.data": b"earlier"}
        for name, data in self.contents.items():
            (self.folder / name).write_bytes(data)

    def give(self, data: bytes, name: str = "in.data") -> None:
        self.contents[name] = data
        (self.folder / name).write_bytes(data)

    def inject(self, *words: Word, prefix: str = "", stdout: int | None = None) -> Result:
        """Scratch files go to the test's folder."""
        command: list[Word] = [
            "sh",
            "-c",
            f'{prefix} exec "$@"',
            "sh",
            PERFWICK,
            "inject",
            "-q",
            "--symfs",
            SYMFS,
            *words,
        ]
        job = self.start(*command, env={"TMPDIR": str(self.folder)}, **({"stdout": stdout} if stdout else {}))
        if job.process.stdout:
            job.process.stdout.close()
        return job.finish()

    def assert_untouched(self) -> None:
        self.assertEqual(self.files(), sorted(self.contents))
        for name, data in self.contents.items():
            self.assertEqual((self.folder / name).read_bytes(), data, name)

    def assert_harmless(self, result: Result, cause: str) -> None:
        self.assert_refused(result, cause)
        self.assert_untouched()

    def test_missing_or_foreign(self) -> None:
        self.assert_harmless(self.inject("-i", "missing", "-o", "out.data"), "missing.*No such file")
        self.assert_harmless(self.inject("-o", "out.data"), "standard input")
        self.give(b"#!/bin/sh\n" * 20)
        self.assert_harmless(self.inject("-i", "in.data", "-o", "out.data"), "in.data")

    def test_contradictory_flags(self) -> None:
        words = ["-i", "in.data", "-o", "out.data"]
        self.assert_harmless(
            self.inject(*words, "--sample-buildids", "--sample-addresses"), "undo each other"
        )
        self.assert_harmless(self.inject(*words, "-i", "in.data"), "only one recording")
        self.assert_harmless(self.inject(*words, "--convert-callchain"), "no stacks to unwind")
        self.assert_harmless(self.inject(*words, "--sched-stat"), "--sched-stat")

    def test_hardware_trace(self) -> None:
        for form, flag in zip((Form(), Form(is_pipe=True)), FLAGS):
            writer = Writer(form, CLASSIC)
            writer.sample(7, 1, perfdata.Entry(0x1000), [])
            writer.records.append(writer.framed(perfdata.AUXTRACE, 0, writer.words(8, 0, 0, 0, 0)) + bytes(8))
            self.give(bytes(writer))
            for output in ("out.data", "-"):
                self.assert_harmless(self.inject(flag, "-i", "in.data", "-o", output), "hardware trace")

    def test_cut_short(self) -> None:
        """What can be read is converted all the same."""
        for data in (FILE, PIPE):
            self.give(data[: len(data) * 2 // 3])
            expected = self.attempt(
                "script", "-F", "time,ip,sym", "-G", "-i", "in.data", "--symfs", SYMFS
            ).out
            self.assertIn("heavy", expected)
            for flag in FLAGS:
                for output in ("new.data", "-"):
                    result = self.inject(flag, "-i", "in.data", "-o", output)
                    if output == "-":
                        (self.folder / "new.data").write_bytes(result.data)
                    self.assertEqual(len(Recording(self.folder / "new.data").samples()), expected.count("\n"))
                    (self.folder / "new.data").unlink()
                    self.assert_harmless(result, "in.data.*cut short")

    def test_unwritable_output(self) -> None:
        for flag in FLAGS:
            for output, cause in (
                ("no/out", "No such file"),
                (".", "Is a directory"),
                ("/dev/full", "No space"),
            ):
                self.assert_harmless(self.inject(flag, "-i", "in.data", "-o", output), cause)

    def test_output_that_fills_up(self) -> None:
        for flag in FLAGS:
            result = self.inject(flag, "-i", "in.data", "-o", "out.data", prefix="ulimit -f 4;")
            self.assert_harmless(result, "cannot write out.data: File too large")
        result = self.inject("--embed-symbols", "-i", "in.data", "-o", "/dev/null", prefix="ulimit -f 4;")
        self.assert_harmless(result, "File too large")

    def test_closed_pipe(self) -> None:
        for flag in FLAGS:
            # It waits until its reader has gone.
            wait = "trap '' PIPE; while echo 2>/dev/null; do :; done; trap - PIPE;"
            result = self.inject(flag, "-i", "in.data", prefix=wait, stdout=subprocess.PIPE)
            self.assertEqual((result.status, result.err), (-signal.SIGPIPE, ""))
            self.assert_untouched()

    def test_output_that_is_the_input(self) -> None:
        self.assertEqual(self.inject(*FLAGS, "-i", "in.data", "-o", "in.data").status, 0)
        self.assertEqual(self.files(), ["in.data", "in.data.old", "out.data"])
        self.assertEqual((self.folder / "in.data.old").read_bytes(), FILE)
        before = self.wick("report", "-i", "in.data.old", "--symfs", SYMFS).out
        self.assertEqual(self.wick("report", "-i", "in.data").out, before)

    def test_output_that_would_overwrite_the_input(self) -> None:
        self.give(FILE, "out.data.old")
        self.assert_harmless(self.inject("-i", "out.data.old", "-o", "out.data"), "out.data.old")
        self.give(PIPE, "out.data.old")
        self.assert_harmless(self.inject("-o", "out.data", prefix="exec <out.data.old;"), "out.data.old")
        for output in ("-", "/dev/stdout"):
            result = self.inject("-i", "in.data", "-o", output, prefix="exec >>in.data;")
            self.assert_harmless(result, "is the input")

    def under_way(self, *words: Word) -> Job:
        job = self.start(PERFWICK, "inject", *words, stdin=subprocess.PIPE, env={"TMPDIR": str(self.folder)})
        assert job.process.stdin
        # More than a pipe holds.
        job.process.stdin.write(PIPE + Writer(Form()).framed(perfdata.FINISHED_ROUND, 0, b"") * 200_000)
        job.process.stdin.flush()
        return job

    def test_ended_by_a_signal(self) -> None:
        for output, number in (("out.data", signal.SIGTERM), ("-", signal.SIGHUP), ("-", signal.SIGINT)):
            job = self.under_way("--embed-symbols", "-o", output)
            wait_until(functools.partial(ends_by, job, number), "it ends")
            self.assertEqual(job.finish().status, -number)
            self.assert_untouched()

    def test_it_outlasts_the_ctrl_c_that_ends_its_recorder(self) -> None:
        job = self.under_way("-o", "new.data")
        job.process.send_signal(signal.SIGINT)
        assert job.process.stdin
        job.process.stdin.close()
        self.assertEqual(job.finish().status, 0)
        self.give(PIPE)
        self.assertCountEqual(
            Recording(self.folder / "new.data").samples(), Recording(self.folder / "in.data").samples()
        )
