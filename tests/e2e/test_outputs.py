"""Whichever command writes, and however it ends, it harms neither its input nor an earlier output."""

import os
import signal
import stat
import subprocess
from pathlib import Path

from harness import FIXTURES, PERFWICK, Case, Job, Result, Word, wait_until
from programs import build, need_sampling

FILE = (FIXTURES / "x86_64/fp.data").read_bytes()
PIPE = (FIXTURES / "perfwick-0.1/dwarf-pipe.data").read_bytes()
SYMFS = f"--symfs={FIXTURES}/x86_64/symfs"
EARLIER = b"earlier\n"

# Each command line, and the file that it writes.
RECORDERS = {
    "record -qN -e cpu-clock:u -o out true": "out",
    "profile -N -e cpu-clock:u -o out true": "out",
    "stat record -e task-clock:u -o out true": "out",
}
COPIERS = {"inject -i in -o out": "out", "repair -i in -o out": "out"}
OTHERS = {
    f"flame -q -i in {SYMFS} -o out.svg": "out.svg",
    f"archive {SYMFS} in": "in.tar.bz2",
    f"stat report -i {FIXTURES}/counts-1/intervals.data -o out": "out",
    "list -o out sw": "out",
}


class Writing(Case):
    def setUp(self) -> None:
        super().setUp()
        self.wrapper: list[Word] = []
        (self.folder / "in").write_bytes(FILE)

    def launch(self, line: str, prefix: str = "", stdin: int = subprocess.DEVNULL) -> Job:
        """Messages take a way through a pipe, which no limit on the size of files concerns."""
        script = f'exec 2> >(cat >&2); {prefix} exec "$@"'
        return self.start(*self.wrapper, "bash", "-c", script, "bash", PERFWICK, *line.split(), stdin=stdin)

    def run_line(self, line: str, prefix: str = "") -> Result:
        return self.launch(line, prefix).finish()

    def contents(self) -> dict[str, bytes]:
        return {name: (self.folder / name).read_bytes() for name in self.files()}

    def prepare(self, output: str) -> dict[str, bytes]:
        for name in (output, f"{output}.old"):
            (self.folder / name).write_bytes(EARLIER + name.encode())
        return self.contents()

    def interrupt(self, command: str, number: signal.Signals) -> None:
        before = self.prepare("out")
        job = self.launch(f"{command} -i - -o out", stdin=subprocess.PIPE)
        assert job.process.stdin
        job.process.stdin.write(PIPE)
        job.process.stdin.flush()

        def has_output() -> bool:
            links = Path(f"/proc/{job.pid}/fd").glob("[4-9]")
            return any(os.path.realpath(link).startswith(f"{self.folder}/") for link in links)

        wait_until(has_output, "the output is open")
        job.process.send_signal(number)
        self.assertEqual(job.finish().status, -number)
        self.assertEqual(self.contents(), before)


class Outputs(Writing):
    def check_no_room(self, lines: dict[str, str]) -> None:
        for line, output in lines.items():
            with self.subTest(line):
                before = self.prepare(output)
                job = self.launch(line, "ulimit -f 0;")
                wait_until(lambda: "File too large" in job.printed()[1], "it complains")
                self.assertGreater(job.finish().status, 0)
                self.assertEqual(self.contents(), before)

    def check_private(self, lines: dict[str, str]) -> None:
        for line, output in lines.items():
            for mask in ("000", "277"):
                with self.subTest(line, umask=mask):
                    self.prepare(output)
                    (self.folder / output).chmod(0o666)
                    self.assertEqual(self.run_line(line, f"umask {mask};").status, 0)
                    self.assertEqual(stat.S_IMODE((self.folder / output).stat().st_mode), 0o600)
                    self.assertEqual((self.folder / f"{output}.old").read_bytes(), EARLIER + output.encode())

    def test_no_room(self) -> None:
        self.check_no_room(COPIERS | OTHERS)

    def test_no_room_for_a_recorder(self) -> None:
        need_sampling()
        self.check_no_room(RECORDERS | {"stat -e task-clock:u -o out true": "out"})

    def test_a_command_that_does_not_exist(self) -> None:
        need_sampling()
        before = self.prepare("out")
        for line in (*RECORDERS, "stat -e task-clock:u -o out true"):
            with self.subTest(line):
                self.assertGreater(self.run_line(line.replace("true", "./missing")).status, 0)
                self.assertEqual(self.contents(), before)

    def test_new_text_replaces_all_of_a_longer_one(self) -> None:
        (self.folder / "out").write_bytes(EARLIER * 10000)
        self.run_line("list -o out sw")
        self.assertEqual((self.folder / "out").read_text(), self.wick("list", "sw").out)

    def test_copies_are_private(self) -> None:
        self.check_private(COPIERS)
        for output in ("-", "/dev/stdout"):
            self.run_line(f"inject -i in -o {output}", "umask 0; rm -f opened; exec >opened;")
            self.assertEqual(stat.S_IMODE((self.folder / "opened").stat().st_mode), 0o600)

    def test_recordings_are_private(self) -> None:
        need_sampling()
        self.check_private(RECORDERS)

    def test_a_signal_leaves_nothing_behind(self) -> None:
        self.interrupt("inject", signal.SIGTERM)
        self.interrupt("repair", signal.SIGINT)
        self.interrupt("repair", signal.SIGHUP)

    def test_links_to_the_input(self) -> None:
        for line, output in (COPIERS | {f"flame -q -i in {SYMFS} -o out.svg": "out.svg"}).items():
            for link in (os.link, os.symlink):
                with self.subTest(line, link=link.__name__):
                    link(self.folder / "in", self.folder / output)
                    self.run_line(line)
                    self.assertEqual((self.folder / "in").read_bytes(), FILE)
                    for path in self.folder.glob("out*"):
                        path.unlink()

    def test_a_picture_does_not_displace_its_input(self) -> None:
        (self.folder / "in").rename(self.folder / "out.svg.old")
        (self.folder / "out.svg").write_bytes(EARLIER)
        self.assert_refused(self.attempt("flame", "-i", "out.svg.old", "-o", "out.svg"), "place of the input")

    def test_devices_and_fifos_stay_what_they_are(self) -> None:
        os.mkfifo(self.folder / "out")
        (self.folder / "null").symlink_to("/dev/null")
        for line in COPIERS:
            reader = self.start("cat", "out")
            self.assertEqual(self.run_line(line).status, 0)
            self.assertEqual(reader.finish().data[:9], b"PERFILE2\x10")
            self.assertEqual(self.run_line(line.replace("out", "null")).status, 0)
        self.assertEqual(self.files(), ["in", "null", "out"])
        self.assertTrue((self.folder / "out").is_fifo() and (self.folder / "null").is_char_device())


class IncompleteInputs(Writing):
    def test_a_partial_result_displaces_nothing(self) -> None:
        counts = (FIXTURES / "counts-1/intervals.data").read_bytes()
        for line, data, stem, ending in (
            ("inject -q -i in -o out", FILE, "out", ""),
            (f"inject -q --embed-symbols {SYMFS} -i in -o out", FILE, "out", ""),
            (f"flame -q -i in {SYMFS} -o out.svg", FILE, "out", ".svg"),
            (f"archive {SYMFS} in", FILE, "in", ".tar.bz2"),
            ("stat report -i in -o out", counts, "out", ""),
        ):
            with self.subTest(line):
                (self.folder / "in").write_bytes(data[:-1])
                before = self.prepare(stem + ending)
                for name in (f"{stem}.partial{ending}", f"{stem}.partial-2{ending}"):
                    result = self.attempt(*line.split())
                    self.assertEqual(result.status, 1)
                    self.assertRegex(result.err, f"(?s)wrote .*{name}.*it is incomplete")
                    before[name] = (self.folder / name).read_bytes()
                    self.assertTrue(before[name])
                    self.assertEqual(self.contents(), before)
                for name in before:
                    (self.folder / name).unlink()

    def test_nor_does_a_folder(self) -> None:
        (self.folder / "folder/kcore_dir").mkdir(parents=True)
        (self.folder / "folder/data").write_bytes(FILE[:-1])
        (self.folder / "out").write_bytes(EARLIER)
        self.assert_refused(self.attempt("inject", "-q", "-i", "folder", "-o", "out"), "out.partial")
        self.assertEqual((self.folder / "out").read_bytes(), EARLIER)
        self.assertIn("it is incomplete", self.attempt("evlist", "-i", "out.partial").err)

    def test_the_copy_does_not_pass_for_whole_until_it_is_repaired(self) -> None:
        (self.folder / "in").write_bytes(FILE[:6000])
        times = ("script", "-G", "-F", "time", "-i")
        expected = self.attempt(*times, "in").out
        for output in ("-o out", "-o - >out", "-o /dev/stdout >out"):
            for flags in ("", f"--embed-symbols {SYMFS}"):
                with self.subTest(output, flags=flags):
                    line = f'rm -f out; "$0" inject -i in {flags} {output}'
                    self.start("sh", "-c", line, PERFWICK).finish()
                    result = self.attempt(*times, "out")
                    self.assert_refused(result, "it is incomplete")
                    self.assertEqual(result.out, expected)
                    self.wick("repair", "out")
                    self.assertEqual(self.wick(*times, "out.repaired").out, expected)


class Nameless(Writing):
    def test_not_even_sigkill_leaves_a_nameless_file(self) -> None:
        try:
            os.close(os.open(self.folder, os.O_TMPFILE | os.O_WRONLY))
        except OSError:
            self.skipTest("this file system has no nameless files")
        self.interrupt("repair", signal.SIGKILL)


class WithTemporaryNames(Outputs):
    def setUp(self) -> None:
        super().setUp()
        self.wrapper = [build("named_files.c")]


class Streams(Case):
    def test_a_failed_write_is_a_failure(self) -> None:
        (self.folder / "perf.data").write_bytes(FILE)
        lines = ["--help", "version", "list sw", "evlist", "buildid-list", "report --stats", "script -D"]
        lines += ["report --header-only", "repair -o -", "inject -i perf.data"]
        for line in (*lines, f"diff {SYMFS} perf.data perf.data"):
            for target, cause in ((">/dev/full", "No space left"), (">&-", "Bad file descriptor")):
                with self.subTest(line, target=target):
                    shell = ["sh", "-c", f'exec "$@" {target}', "sh"]
                    result = self.start(*shell, PERFWICK, *line.split()).finish()
                    self.assertEqual(result.status, 1)
                    self.assertIn(cause, result.err)

    def test_a_recording_that_shrinks_while_it_is_read(self) -> None:
        """The reader is held up by its output, and has more to read than its queues hold."""
        start, size = (int.from_bytes(FILE[at : at + 8], "little") for at in (40, 48))
        unfinished = FILE[:48] + bytes(8) + FILE[56:start]
        (self.folder / "perf.data").write_bytes(unfinished + FILE[start : start + size] * 8000)
        job = self.start(PERFWICK, "script", "-F", "time,tid,period", stdout=subprocess.PIPE)
        assert job.process.stdout
        job.process.stdout.read(1)
        os.truncate(self.folder / "perf.data", 0)
        job.process.stdout.read()
        result = job.finish()
        self.assertEqual(result.status, 1)
        self.assertIn("truncated while it was being read", result.err)
