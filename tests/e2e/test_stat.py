"""`stat` counts what is known to happen, where it is pointed, and ends as its command does."""

import csv
import json
import os
import shutil
import signal
import subprocess
import sys
import unittest
from pathlib import Path
from typing import Any

from harness import PERFWICK, Job, Word, tool, wait_until
from programs import ENDLESS, SamplingCase, build, may_sample, need_sampling

PAGES = 3000
SLACK = 900  # more faults than it takes to start a few programs
NOBODY = 65534
FAULTS = ("-e", "faults:u")


def objects(text: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in text.splitlines() if not line.startswith("perfwick: ")]


def value(line: dict[str, Any]) -> float:
    return 0 if line["counter-value"] == "<not counted>" else float(line["counter-value"])


class CountingCase(SamplingCase):
    def count(self, *words: Word) -> list[dict[str, Any]]:
        return objects(self.wick("stat", "-j", *words).err)

    def assert_rounds(self, faults: float, rounds: int) -> None:
        self.assertTrue(rounds * PAGES <= faults < rounds * PAGES + SLACK, faults)

    def begin_worker(self, *prefix: Word) -> Job:
        worker = self.start(*prefix, build("faults.c"), PAGES, stdin=subprocess.PIPE)
        worker.wait_for("round 0")
        return worker

    def work(self, worker: Job, number: int) -> None:
        os.write(worker.process.stdin.fileno(), b"\n")
        worker.wait_for(f"round {number}")

    def begin_counting(self, *words: Word) -> Job:
        """Returns once the events are open."""
        reader, self.commands = os.pipe()
        self.answers, writer = os.pipe()
        channel = f"--control=fd:{reader},{writer}"
        job = self.start(PERFWICK, "stat", "-j", channel, *words, pass_fds=[reader, writer])
        for fd in (self.commands, self.answers):
            self.addCleanup(os.close, fd)
        os.close(reader)
        os.close(writer)
        self.tell("ping")
        return job

    def tell(self, command: str) -> None:
        os.write(self.commands, f"{command}\n".encode())
        self.assertEqual(os.read(self.answers, 16), b"ack\n\0")


class Commands(CountingCase):
    def test_children_are_counted_unless_told_otherwise(self) -> None:
        command: list[Word] = ["sh", "-c", f'"$0" {PAGES}; "$0" {PAGES}; true', build("faults.c")]
        self.assert_rounds(value(self.count(*FAULTS, *command)[0]), 2)
        self.assert_rounds(value(self.count(*FAULTS, "-i", *command)[0]), 0)

    def test_a_group_and_its_figure(self) -> None:
        words = ["-e", "{task-clock:u,faults:u}", "-M", "page_faults_per_second"]
        _, member, faults, clock = self.count(*words, build("faults.c"), PAGES)
        self.assert_rounds(value(member), 1)
        self.assertAlmostEqual(float(faults["metric-value"]) * value(clock) / 1000, value(faults), delta=1)

    def test_runs_and_what_surrounds_them(self) -> None:
        hooks = ["--pre", "echo pre >>log", "--post", "echo post >>log"]
        script = f'echo run >>log; exec "$0" $((2 * $(grep -c run log) * {PAGES} - {PAGES}))'
        (line,) = self.count(*FAULTS, "-r", 3, *hooks, "sh", "-c", script, build("faults.c"))
        self.assertEqual((self.folder / "log").read_text().split(), ["pre", "run", "post"] * 3)
        self.assert_rounds(value(line), 3)  # the mean of 1, 3 and 5
        self.assertAlmostEqual(line["variance"], 100 * 2 * PAGES / 3**0.5 / value(line), delta=0.5)
        self.assert_refused(self.attempt("stat", "--pre", "exit 3", "touch", "ran"), "--pre .* status 3")
        self.assertEqual(self.files(), ["log"])

    def test_tool_events_agree_with_the_last_lines(self) -> None:
        events = "duration_time,user_time,system_time"
        words = self.wick("stat", "-e", events, build("threads.c"), 20).err.split()
        for event, word in (("duration_time", "time"), ("user_time", "user"), ("system_time", "sys")):
            seconds = float(words[words.index(word) - 2])
            self.assertAlmostEqual(int(words[words.index(event) - 1]) / 1e9, seconds, delta=0.011)

    def test_output_files(self) -> None:
        for words, lines in (([], 1), (["--append"], 2), ([], 1)):
            self.assertEqual(self.wick("stat", *FAULTS, "-x", r"\t", "-o", "out", *words, "true").err, "")
            text = (self.folder / "out").read_text()
            self.assertEqual((text.count("# started on "), text.count("\tfaults:u\t")), (lines, lines))
        self.assertIn("faults:u", self.wick("stat", *FAULTS, "--log-fd", 1, "true").out)
        self.assertEqual(self.wick("stat", "-q", "echo", "hello")[1:], (b"hello\n", ""))
        self.assert_refused(self.attempt("stat", *FAULTS, "-o", "/dev/full", "true"), "/dev/full: No space")

    def test_zeros_can_be_hidden(self) -> None:
        lines = self.count("--hide-zero-events", "-e", "dummy:u,faults:u", "true")
        self.assertEqual([line["event"] for line in lines], ["faults:u"])

    def test_only_text_follows_the_locale(self) -> None:
        if self.start(tool("localedef"), "-i", "de_DE", "-f", "ISO-8859-1", "./de").finish().status:
            self.skipTest("the sources of locales are not installed")
        # glibc's newlocale leaks its copy of LOCPATH.
        environment = {"LOCPATH": str(self.folder), "LC_ALL": "de", "ASAN_OPTIONS": "detect_leaks=0"}
        for option, pattern in {
            "-B": r" 3\.\d{3} .*,\d\d msec",
            "--no-big-num": r" 3\d{3} ",
            "-x;": r"^3\d{3};.*\.\d\d;msec",
            "-j": r'"3\d{3}\.0+"',
        }.items():
            words = ["stat", option, "-e", "faults:u,task-clock:u", build("faults.c"), PAGES]
            self.assertRegex(self.wick(*words, env=environment).err, f"(?s){pattern}")

    def test_refusals(self) -> None:
        for line, cause in {
            "-x, -j": "two formats",
            "-x, -B": "-B does not go",
            "-A": "need -a or -C",
            "--per-thread": "needs -p",
            "--per-core --per-die": "another way",
            "--per-cache=2": "level such as L2",
            "--table": "needs -r",
            "--interval-count 2": "needs -I",
            "-I 10 --interval-clear": "needs a terminal",
            "-I 10 --timeout 20": "--timeout does not go",
            "-r -1": "not a number",
            "-D -2": "nor -1",
            "-n -e cs": "counts nothing",
            "-M TopdownL1": "'TopdownL1' is not supported",
            "--bpf-counters": "--bpf-counters is not supported",
            "--topdown": "--topdown is not supported",
            "--cputype 123": "no kind of core named 123",
            "--all-user -e faults:k": "leaves out all that --all-user keeps",
            "--append": "needs -o",
            "--log-fd 99": "open descriptor",
            "-o no/such": "cannot write no/such",
            "-p 4194305": "No such process",
            "-e 1:4000:u": "No supported events",
        }.items():
            with self.subTest(line):
                self.assert_refused(self.attempt("stat", *line.split(), "touch", "ran"), cause)
        self.assertEqual(self.files(), [])


class Endings(CountingCase):
    def test_statuses(self) -> None:
        for script, status, runs in (("exit 7", 7, 2), ("kill -USR1 $$", 128 + signal.SIGUSR1, 1)):
            result = self.attempt("stat", "-r", 2, "sh", "-c", script)
            self.assertEqual(result.status, status)
            self.assertIn(f"({runs} runs)", result.err)
        self.assert_refused(self.attempt("stat", *FAULTS, "./nonesuch"), "run ./nonesuch: No such file")

    def test_a_run_that_fails_among_others(self) -> None:
        told = self.wick("stat", *FAULTS, "-r", 3, "sh", "-c", "test -e ran; status=$?; touch ran; exit $status").err
        self.assertIn("1 of the runs failed", told)

    def test_timeout(self) -> None:
        result = self.attempt("stat", "--timeout", 10, "sleep", 300)
        self.assertEqual(result.status, 128 + signal.SIGTERM)
        self.assertIn("seconds time elapsed", result.err)

    def test_a_timeout_ends_one_run_of_several(self) -> None:
        self.assertIn("(3 runs)", self.attempt("stat", *FAULTS, "-r", 3, "--timeout", 20, "sleep", 100).err)

    def test_a_command_that_is_disabled_at_once_stays_so(self) -> None:
        reader, writer = os.pipe()
        os.write(writer, b"disable\n")
        for fd in reader, writer:
            self.addCleanup(os.close, fd)
        script = f'until grep -q disabled said; do sleep 0.01; done; "$0" {PAGES}'
        words: list[Word] = [PERFWICK, "stat", "-j", "-o", "counts", *FAULTS, f"--control=fd:{reader}"]
        words += ["--", "sh", "-c", script, build("faults.c")]
        self.call("sh", "-c", '"$@" 2> said', "sh", *words, pass_fds=[reader])
        self.assertLess(value(objects((self.folder / "counts").read_text())[0]), PAGES)

    def test_endless_runs_end_with_a_signal(self) -> None:
        job = self.start(PERFWICK, "stat", "-j", "-r", 0, *FAULTS, "sleep", 0.01)
        wait_until(lambda: job.printed()[1].count("faults") > 2, "three runs are over")
        os.kill(job.pid, signal.SIGTERM)
        self.assertEqual(job.finish().status, -signal.SIGTERM)

    def test_an_interrupted_run_spoils_no_mean(self) -> None:
        script = "if [ -e first ]; then echo second; exec sleep 300; fi; touch first"
        job = self.start(PERFWICK, "stat", "-r", 5, *FAULTS, "sh", "-c", script)
        job.wait_for("second")
        os.killpg(job.pid, signal.SIGINT)
        result = job.finish()
        self.assertEqual(result.status, -signal.SIGINT)
        self.assertRegex(result.err, r"(?s)left out of the means.*\(1 runs\)")

    def test_a_command_may_outlive_ctrl_c(self) -> None:
        keyboard, terminal = os.openpty()
        self.addCleanup(os.close, keyboard)
        script = 'trap "echo caught" INT; echo begun; until [ -e go ]; do sleep .01; done; '
        script += f'"$0" {PAGES} <go; exit 5'
        words = [PERFWICK, "stat", "-j", *FAULTS, "sh", "-c", script, build("faults.c")]
        job = self.start("sh", "-c", f'exec "$@" <{os.ttyname(terminal)}', "sh", *words)
        job.wait_for("begun")
        os.close(terminal)
        os.write(keyboard, b"\x03")
        job.wait_for("caught")
        (self.folder / "go").touch()
        result = job.finish()
        self.assertEqual(result.status, 5)
        self.assertGreater(value(objects(result.err)[0]), PAGES)


class Tasks(CountingCase):
    def test_ends_with_the_process(self) -> None:
        worker = self.begin_worker()
        job = self.begin_counting(*FAULTS, "-p", worker.pid)
        self.work(worker, 1)
        worker.process.stdin.close()  # it stays a zombie
        result = job.finish()
        self.assertEqual(result.status, 0)
        self.assert_rounds(value(objects(result.err)[0]), 1)

    def test_control_and_intervals(self) -> None:
        worker = self.begin_worker()
        events = "faults:u,minor-faults:u"
        job = self.begin_counting("-e", events, "-t", worker.pid, "-D", -1, "-I", 10, "--summary")
        for number, command in enumerate(("ping", "enable", "disable faults:u", "disable", "enable"), 1):
            self.tell(command)
            self.work(worker, number)
        self.tell("stop")
        *intervals, faults, minor = objects(job.finish().err)
        self.assert_rounds(value(faults), 2)
        self.assert_rounds(value(minor), 3)
        self.assertEqual(sum(value(line) for line in intervals[::2]), value(faults))
        times = [line["interval"] for line in intervals]
        self.assertEqual(times, sorted(times))

    def test_times_take_in_later_threads_and_outlast_their_process(self) -> None:
        script = (
            "import threading, time\n"
            "def burn():\n"
            "    while time.thread_time() < 0.4: pass\n"
            "print('ready', flush=True); input()\n"
            "thread = threading.Thread(target=burn); thread.start(); thread.join()\n"
        )
        worker = self.start(sys.executable, "-c", script, stdin=subprocess.PIPE)
        worker.wait_for("ready")
        job = self.begin_counting("-e", "user_time,system_time", "-p", worker.pid, "--", "sleep", 100)
        os.write(worker.process.stdin.fileno(), b"\n")
        worker.finish()
        self.tell("stop")
        lines = [line for line in job.finish().err.splitlines() if line.startswith("{")]
        self.assertGreater(sum(map(value, objects("\n".join(lines)))), 0.1e9)

    def test_interval_count(self) -> None:
        lines = self.count(*FAULTS, "-p", self.begin_worker().pid, "-I", 1, "--interval-count", 3)
        self.assertEqual(len(lines), 3)

    def test_each_thread(self) -> None:
        target = self.start(build("threads.c"), ENDLESS)
        target.wait_for("begun")
        tasks = Path(f"/proc/{target.pid}/task").iterdir()
        names = {f"{(task / 'comm').read_text().strip()}-{task.name}" for task in tasks}
        job = self.begin_counting("-e", "task-clock:u", "--per-thread", "-p", target.pid)
        os.kill(job.pid, signal.SIGINT)
        result = job.finish()
        self.assertEqual(result.status, -signal.SIGINT)
        self.assertEqual({line["thread"] for line in objects(result.err)}, names)

    def test_a_name_stays_text(self) -> None:
        pid = self.start(shutil.copy(tool("sleep"), self.folder / 'a,"\x1b\n'), 300).pid
        words = ["stat", *FAULTS, "--per-thread", "-p", pid, "true"]
        self.assertRegex(objects(self.wick("stat", "-j", *words[1:]).err)[0]["thread"], '^a,"\x1b')
        (fields,) = csv.reader(self.wick("stat", "-x,", *words[1:]).err.splitlines())
        self.assertEqual((fields[0][:4], len(fields)), ('a,"?', 8))
        self.assertNotIn("\x1b", self.wick(*words).err)


class Cpus(CountingCase):
    """Whole CPUs are only ever counted through cgroups that hold nothing but the test's workloads."""

    def make_cgroup(self, suffix: str) -> Path:
        mounts = [line.split() for line in Path("/proc/self/mounts").read_text().splitlines()]
        roots = [m[1] for m in mounts if m[2] == "cgroup" and "perf_event" in m[3].split(",")]
        roots += [m[1] for m in mounts if m[2] == "cgroup2"]
        try:
            cgroup = Path(roots[0]) / f"perfwick-test-{self.folder.name}-{suffix}"
            cgroup.mkdir()
        except (IndexError, OSError):
            raise unittest.SkipTest("no cgroup can be made to limit -a and -C to") from None
        self.addCleanup(cgroup.rmdir)
        return cgroup

    def test_cgroups_and_cpus(self) -> None:
        cpu = max(os.sched_getaffinity(0))
        cgroups = [self.make_cgroup(suffix) for suffix in "ab"]
        workers = [self.begin_worker(tool("taskset"), "-c", cpu) for _ in cgroups]
        for cgroup, worker in zip(cgroups, workers):
            (cgroup / "cgroup.procs").write_text(str(worker.pid))
        a, b = (cgroup.name for cgroup in cgroups)
        choices = (["-a", "--for-each-cgroup", f"^{a[:-1]}[ab]$"], ["-C", cpu, *FAULTS, "-G", f"{a},{b}"])
        for turn, words in enumerate(choices):
            job = self.begin_counting(*FAULTS, "-A", *words)
            self.work(workers[0], turn + 1)
            for number in (1, 2):
                self.work(workers[1], 2 * turn + number)
            self.tell("stop")
            counts = {(line["cgroup"], int(line["cpu"])): value(line) for line in objects(job.finish().err)}
            self.assert_rounds(counts.pop((a, cpu)), 1)
            self.assert_rounds(counts.pop((b, cpu)), 2)
            self.assertFalse(any(counts.values()))
        self.assert_refused(self.attempt("stat", "--for-each-cgroup", f"^{a}x+", "true"), "no cgroup matches")


class Privileges(CountingCase):
    def test_what_only_the_kernel_does_is_marked(self) -> None:
        if os.geteuid() or not may_sample("user", NOBODY) or may_sample("kernel", NOBODY):
            self.skipTest("there is no user to become who may count only user space")
        self.folder.chmod(0o755)
        program = shutil.copy(PERFWICK, self.folder)
        for form in ([], ["-x,"], ["-j"]):
            job = self.start(program, "stat", *form, "-r", 2, "sleep", 0.001, user=NOBODY, group=NOBODY)
            lines = job.finish().err.splitlines()
            marked = [line for line in lines if "<not counted>" in line]
            self.assertRegex("".join(marked), "context-switches:u.*cpu-migrations:u")
            self.assertEqual(len(marked), 2)
            (notice,) = (line for line in lines if line.startswith("perfwick: "))
            self.assertIn("CAP_PERFMON", notice)

    def test_with_privilege_it_is_counted(self) -> None:
        need_sampling("kernel")
        self.assertGreater(value(self.count("-e", "cs", "sleep", 0.05)[0]), 0)
