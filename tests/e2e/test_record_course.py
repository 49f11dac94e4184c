"""When `record` samples, what it keeps, and which file it goes to. The workloads steer it themselves."""

import os
import re
import shutil
import signal
from collections import Counter
from pathlib import Path

from harness import PERFWICK, Result, Word, old_perf, wait_until
from programs import ENDLESS, build
from running import RunningWorkloads, let_run
from samples import Sample, assert_path, inside, read_samples

# `faults NAME COUNT` takes page faults in a process of that name, and `say` waits for the recorder's answer.
SHELL = """
faults() { ln -sf "$0" "$1"; "./$1" faults "$2"; }
say() { echo "$@" > commands; read -r answer < answers; }
pieces() { until [ "$(ls perf.data.2* 2>/dev/null | wc -l)" -ge "$1" ]; do sleep 0.01; done; }
switch() { kill -USR2 $PPID; pieces "$1"; }
"""
FAULTS: list[Word] = ["-e", "page-faults:u", "-c", 1]


def faults_by_name(samples: list[Sample]) -> dict[str, int]:
    """In hundreds, since a few come from elsewhere in the function."""
    counts = Counter(sample.comm for sample in inside(samples, "scene_faults"))
    return {name: round(count / 100) for name, count in counts.items()}


class Steered(RunningWorkloads):
    def steer(self, script: str, *words: Word) -> Result:
        for name in ("commands", "answers"):
            (self.folder / name).unlink(missing_ok=True)
            os.mkfifo(self.folder / name)
        command: list[Word] = ["sh", "-c", SHELL + script, build("stacks.c")]
        return self.attempt("record", "-N", "--control", "fifo:commands,answers", *words, "--", *command)

    def counts(self, path: Word = "perf.data") -> dict[str, int]:
        ours, theirs = (read_samples(self, "-i", path, reader=reader) for reader in (PERFWICK, old_perf()))
        self.assertEqual(faults_by_name(ours), faults_by_name(theirs))
        return faults_by_name(ours)

    def pieces(self) -> list[Path]:
        return sorted(self.folder.glob("perf.data." + "[0-9]" * 16))


class Commands(Steered):
    def test_enable_and_disable(self) -> None:
        script = "faults a 100; say enable; faults b 200; say disable; faults c 300; say enable; faults d 400"
        result = self.steer(script, *FAULTS, "-D", -1)
        self.assertEqual(re.findall(r"Events (\w+)", result.err), ["disabled", "enabled"] * 2)
        self.assertEqual(self.counts(), {"b": 2, "d": 4})

    def test_by_name(self) -> None:
        script = "say disable two; faults a 100; say enable two; say disable one; faults b 200"
        result = self.steer(f"{script}; say enable six", "-e", "faults/name=one/u,faults/name=two/u", "-c", 1)
        self.assertIn("no event is called 'six'", result.err)
        found = {(sample.comm, sample.event) for sample in inside(read_samples(self), "scene_faults")}
        self.assertEqual(found, {("a", "one"), ("b", "two")})

    def test_code_that_is_mapped_while_disabled_has_names(self) -> None:
        begin = f"mkfifo begun; {build('shares.c')} 400 > begun & read -r line < begun"
        self.steer(f"say disable; {begin}; say enable; wait", "-e", "cpu-clock:u")
        assert_path(self, read_samples(self), "heavy")

    def test_the_other_commands(self) -> None:
        script = "say ping; say evlist -F; say evlist -x; say dance; faults a 100; say stop; exec sleep 100"
        result = self.steer(script, *FAULTS)
        self.assertEqual(result.status, -signal.SIGTERM)
        for text in ("page-faults:u: sample_period=1\n", "not '-x'", "unknown command 'dance'"):
            self.assertIn(text, result.err)
        self.assertEqual(self.counts(), {"a": 1})

    def test_descriptors_whose_writer_leaves(self) -> None:
        commands, writer = os.pipe()
        os.write(writer, b"enable\n")
        os.close(writer)
        self.addCleanup(os.close, commands)
        words: list[Word] = ["-N", "-D", -1, f"--control=fd:{commands}", "--", build("shares.c"), 300]
        self.wick("record", *words, pass_fds=[commands])
        assert_path(self, read_samples(self), "heavy")

    def test_a_client_that_has_gone_ends_nothing(self) -> None:
        (commands, writer), (reader, answers) = os.pipe(), os.pipe()
        os.write(writer, b"ping\n")
        os.close(reader)
        for fd in commands, writer, answers:
            self.addCleanup(os.close, fd)
        words: list[Word] = [f"--control=fd:{commands},{answers}", "--", "sh", "-c", "sleep 0.3; touch ended"]
        self.wick("record", "-N", *words, pass_fds=[commands, answers])
        self.assertIn("ended", self.files())

    def test_what_could_not_work_is_refused(self) -> None:
        os.mkfifo(self.folder / "both")
        for line, cause in (
            ("--control fifo:both,both", "one pipe for both ways"),
            ("--dry-run -e cs,faults,cpu-clock -G a,b", "2 cgroups for 3 events"),
            ("--dry-run -e cs/max-stack=4/ --call-graph live", "does not go with live"),
            ("--dry-run -e cs/overwrite/ --switch-output=1M", "no size would be reached"),
            ("--dry-run -u root --overwrite", "holds its samples back"),
        ):
            self.assert_refused(self.attempt("record", *line.split(), "--", "true"), cause)


class Delays(Steered):
    def times(self, *words: Word) -> list[float]:
        """Of the samples, since the command was run."""
        result = self.attempt("record", "-N", "-e", "cpu-clock:u", *words)
        self.assertIn("perfwick: wrote", result.err)
        text = self.wick("script", "--show-task-events", "-F", "time,ip,sym").out
        start = float(re.findall(r"([\d.]+): PERF_RECORD_COMM exec", text)[0])
        return [float(time) - start for time in re.findall(r"([\d.]+): +\w+ (?:heavy|light)", text)]

    def test_a_delay(self) -> None:
        self.assertGreater(min(self.times("-D", 100, "--", build("shares.c"), 1000)), 0.095)
        self.assertEqual(self.times("-D", 10**6, "--", build("shares.c"), 20), [])

    def test_the_last_range_ends_the_recording(self) -> None:
        result = self.attempt("record", "-N", "-D", "0-20,40-60", "--", build("shares.c"), ENDLESS)
        self.assertEqual(re.findall(r"Events (\w+)", result.err), ["disabled", "enabled", "disabled"])
        self.assertEqual(result.status, -signal.SIGTERM)


class Overwriting(Steered):
    def test_only_the_newest_samples_are_kept_and_have_names(self) -> None:
        cpu = str(min(os.sched_getaffinity(0)))
        script = f"taskset -pc {cpu} $$ >/dev/null; faults old 3000; faults new 3000"
        for words in ([], ["--tail-synthesize", "-z"], ["--threads"]):
            result = self.steer(script, *FAULTS, "--overwrite", "-m", "64K", *words)
            self.assertNotIn("lost", result.err)
            self.assertEqual(self.counts(), {"new": round(65536 / 40 / 100)})

    def test_snapshots_hold_each_sample_once(self) -> None:
        script = "faults a 100; say snapshot; say snapshot; faults b 200; say snapshot; faults c 300"
        result = self.steer(script, *FAULTS, "--overwrite", "--call-graph", "live,4096", "-m", "4M")
        self.assertIn("holds only its latest 1024 samples", result.err)
        self.assertEqual(self.counts(), {"a": 1, "b": 2, "c": 3})
        assert_path(self, read_samples(self), "main", "scene_faults")

    def test_the_kernel_wakes_as_seldom_as_it_can(self) -> None:
        self.wick("record", *FAULTS, "--overwrite", "--call-graph", "dwarf", "-m", "256K", "--", "true")
        sampled = self.wick("evlist", "-v").out.splitlines()[0]
        self.assertIn(f"wakeup_watermark }}: {256 << 10}", sampled)

    def test_one_event_of_two(self) -> None:
        self.steer("faults a 5000", "-e", "faults:u,faults/overwrite/u", "-c", 1, "-m", "1M")
        times = self.wick("script", "--ns", "-F", "time").out.split()
        self.assertEqual(times, sorted(times, key=lambda text: float(text[:-1])))
        self.assertEqual(self.counts(), {"a": 100})

    def test_the_end_is_described_too(self) -> None:
        pid = self.begin(build("shares.c")).pid
        self.watch([pid], "-N", "-p", pid, "--tail-synthesize")
        lines = self.call(old_perf(), "script", "--show-task-events").out.splitlines()
        places = [i for i, line in enumerate(lines) if "PERF_RECORD_COMM" in line]
        self.assertEqual(places, [1, len(lines) - 1])


class Switching(Steered):
    def test_a_signal(self) -> None:
        script = "faults a 100; switch 1; faults b 200; switch 2; faults c 300"
        for words in ([], ["--overwrite", "-z", "-g"]):
            self.assertEqual(self.steer(script, *FAULTS, "--switch-output", *words).status, 0)
            self.assertEqual([self.counts(path) for path in self.pieces()], [{"a": 1}, {"b": 2}, {"c": 3}])
            self.assertFalse((self.folder / "perf.data").exists())
            for path in self.pieces():
                path.unlink()

    def test_sizes_lose_and_repeat_nothing(self) -> None:
        script = "for i in 1 2 3; do faults a 2000; pieces $i; done"
        self.steer(script, *FAULTS, "--switch-output=40K", "-m", "4M")
        samples = [sample for path in self.pieces() for sample in read_samples(self, "-i", path)]
        self.assertEqual(faults_by_name(samples), {"a": 60})

    def test_each_piece_of_a_grandchild_stands_alone(self) -> None:
        for line in ("--call-graph live --embed-symbols", "--call-graph dwarf", "-g --buildid-offset"):
            words = ["record", "-e", "cpu-clock:u", "-F", "999", "--switch-output", *line.split()]
            program = shutil.copy(build("threads.c"), self.folder)
            script = '"$0" "$1" & echo $! > pid; wait'
            recorder = self.start(PERFWICK, *words, "--", "sh", "-c", script, program, ENDLESS)
            recorder.wait_for("begun")
            wait_until(lambda: self.files().count("pid") and (self.folder / "pid").read_text(), "it is known")
            names = Path("/proc", (self.folder / "pid").read_text().strip()).glob("task/*/comm")
            left = next(int(path.parent.name) for path in names if "left" in path.read_text())
            for count in (1, 2):
                let_run(left)
                os.kill(recorder.pid, signal.SIGUSR2)
                wait_until(lambda: len(self.pieces()) == count, "the piece is there")
            recorder.close()
            os.unlink(program)
            (self.folder / "pid").unlink()
            if "--embed-symbols" in words:
                shutil.rmtree(self.folder / ".debug")
            readers = [PERFWICK, old_perf()] if "dwarf" in words else [PERFWICK]
            for reader in readers:
                samples = read_samples(self, "-i", self.pieces()[1], reader=reader)
                self.assertEqual({sample.comm for sample in inside(samples, "run_left")}, {"left"})
            for path in self.pieces():
                path.unlink()

    def test_time_and_the_number_of_files(self) -> None:
        result = self.steer("pieces 1; faults a 100", *FAULTS, "--switch-output=1s", "--switch-max-files", 1)
        finished = re.findall(r"finished (\S+)", result.err)
        self.assertGreater(len(finished), 1)
        self.assertEqual([path.name for path in self.pieces()], finished[-1:])

    def test_a_process_that_has_ended_is_not_carried_on_for_ever(self) -> None:
        script = "faults gone 100; for i in 1 2 3 4 5 6 7 8 9 10; do sleep 0.5; done"
        self.steer(script, *FAULTS, "--switch-output=1s")
        first, *_, last = (self.wick("report", "--tasks", "-i", path).out for path in self.pieces())
        self.assertIn("gone", first + self.wick("report", "--tasks", "-i", self.pieces()[1]).out)
        self.assertNotIn("gone", last)

    def test_a_dated_name_and_a_stray_signal(self) -> None:
        result = self.steer("kill -USR2 $PPID; faults a 100", *FAULTS, "--timestamp-filename")
        self.assertEqual(result.status, 0)
        self.assertEqual([self.counts(path) for path in self.pieces()], [{"a": 1}])


class Limits(Steered):
    def test_size(self) -> None:
        result = self.steer("faults a 20000; exec sleep 100", *FAULTS, "--max-size", "100K", "-m", "4M")
        self.assertIn("--max-size", result.err)
        self.assertAlmostEqual((self.folder / "perf.data").stat().st_size, 102400, delta=8000)
        self.assertEqual(list(self.counts()), ["a"])

    def test_threads(self) -> None:
        for unit in ("cpu", "core", "package", "numa"):
            result = self.steer("faults a 3000; ls /proc/$PPID/task", *FAULTS, f"--threads={unit}")
            self.assertEqual(self.counts(), {"a": 30})
            readers = os.sysconf("SC_NPROCESSORS_ONLN") if unit == "cpu" else 1
            self.assertGreaterEqual(len(result.out.split()), 2 + readers)
