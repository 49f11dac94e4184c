"""A thread that ends within its first period has no sample, and whatever shows samples must say so."""

import os
import subprocess
import sys

from fleets import FleetCase
from harness import PERFWICK, Word, old_perf, tool
from programs import need_sampling
from running import InCgroup, RunningWorkloads

TOLD = r"short-lived threads is understated or missing: \d+ ended among only \d+ sample"
SLOW: list[Word] = ["-F", 40, "-e", "cpu-clock:u"]


def short_threads(seconds: float, count: int) -> str:
    """A Python program that works for so long, and then on so many threads for 5 ms each."""
    return f"""import threading, time
def spin(seconds):
    while time.thread_time() < seconds: sum(range(2000))
spin({seconds})
for _ in range({count}): thread = threading.Thread(target=spin, args=(0.005,)); thread.start(); thread.join()"""


class Views(RunningWorkloads):
    def told(self) -> list[str]:
        views = [self.wick(*view).err for view in (["report"], ["script"], ["flame", "-o", "-"])]
        return [*views, " ".join(self.attempt("doctor", "perf.data").out.split())]

    def test_record_and_each_view(self) -> None:
        command = (sys.executable, "-c", short_threads(0.2, 100))
        for told in (self.wick("record", *SLOW, *command).err, *self.told()):
            self.assertRegex(told, TOLD)
        self.assertNotIn("healthy", self.told()[-1])
        for told in (self.wick("record", "-F", 5000, *SLOW[2:], *command).err, *self.told()):
            self.assertNotRegex(told, TOLD)

    def test_waits_are_not_samples_of_work(self) -> None:
        script = short_threads(0.1, 100).replace("    while", "    for _ in range(4): time.sleep(1e-4)\n    while")
        for told in (self.wick("record", "--off-cpu", *SLOW, sys.executable, "-c", script).err, *self.told()):
            self.assertRegex(told, TOLD)

    def test_an_event_that_counts_occurrences(self) -> None:
        words = ("-e", "major-faults:u", "-c", 1, sys.executable, "-c", short_threads(0, 60))
        self.assertNotRegex(self.wick("record", *words).err, TOLD)

    def test_top(self) -> None:
        script = "print('begun', flush=True); input()\n" + short_threads(0.2, 100)
        server = self.start(sys.executable, "-c", script, stdin=subprocess.PIPE, bufsize=0)
        server.wait_for("begun")
        top = self.start(PERFWICK, "top", "-d", 0.1, *SLOW, "-p", server.pid)
        top.wait_for("samples/s")
        server.process.stdin.write(b"\n")
        self.assertRegex(top.finish().err, TOLD)


class WholeCpus(InCgroup):
    """Their periods run on from one thread to the next."""

    def told(self, recorder: Word, *target: Word) -> str:
        command = ("sh", "-c", 'echo $$ >"$0"; exec "$@"', self.cgroup / "cgroup.procs", sys.executable, "-c", short_threads(0.2, 100))
        self.call(recorder, "record", "-N", *SLOW, *target, "--", *command)
        return self.wick("report").err

    def test_ours(self) -> None:
        self.assertNotRegex(self.told(PERFWICK, "-a", "-G", self.cgroup.name), TOLD)

    def test_perf_s(self) -> None:
        self.assertRegex(self.told(old_perf(), "--no-bpf-event"), TOLD)
        self.assertNotRegex(self.told(old_perf(), "--no-bpf-event", "-a", "-G", self.cgroup.name), TOLD)


class Fleet(FleetCase):
    def test_the_agent_and_queries(self) -> None:
        server = self.at(self.proxy())
        command = (sys.executable, "-c", short_threads(0.2, 100))
        self.assertRegex(self.wick("fleet", "agent", *server, "--spool", "spool", *SLOW, "--", *command).err, TOLD)
        self.assertRegex(self.wick("report", *server).err, TOLD)


class Profile(RunningWorkloads):
    def test_threads_that_are_shorter_than_a_period(self) -> None:
        script = short_threads(0.1, 100)
        words = ("-e", "cpu-clock", "--call-graph", "fp", "--", sys.executable, "-c", script)
        need_sampling("kernel")
        told = self.wick("profile", "-F", 40, *words).err
        self.assertRegex(told, r"s of CPU time, as short-lived threads miss samples; raise -F\nToo few: ")
        self.assertNotRegex(told, TOLD)
        self.assertIn("s in user space, as short", self.wick("profile", "-F", 40, "-e", "cpu-clock:u", *words[2:]).err)
        self.assertNotRegex(self.wick("profile", "-F", 5000, *words).err, "short-lived|outlived|Too few")
        self.assertRegex(self.wick("profile", "--off-cpu", "-F", 40, *words).err, r"each of 1\d\d short-lived threads")
        self.assertRegex(" ".join(self.attempt("doctor", "perf.data").out.split()), TOLD)

    def test_threads_of_a_few_periods_lack_their_start(self) -> None:
        """Each lasts just over six, so that hardly any of the time is missing."""
        words = ("-N", "-F", 1250, "-e", "cpu-clock:u", "--call-graph", "fp", sys.executable, "-c", short_threads(0, 200))
        self.assertRegex(self.wick("profile", *words).err, "Not shown: .*short-lived threads")
        self.assertRegex(self.wick("report").err, TOLD)

    def test_processes_that_are_shorter_than_a_tick(self) -> None:
        """Most of their time is the kernel's, whatever its account says."""
        words = ("-N", "-e", "cpu-clock:u", "--call-graph", "fp", "sh", "-c", "for i in $(seq 1500); do /bin/true; done")
        for frequency in (2000, 10000):
            told = self.wick("profile", "-F", frequency, *words).err
            self.assertRegex(told, r"Not shown: .*in the kernel")
            self.assertNotRegex(told, "s in user space|set-uid")

    def test_a_few_lost_samples_do_not_hide_the_kernel(self) -> None:
        """Each new name takes 48 bytes of one CPU's buffer, which holds 5,461 of them."""
        overflow = "for i in $(seq 5600); do printf fifteen-letters >/proc/$$/comm; done"
        script = f"kill -STOP $PPID; {overflow}; kill -CONT $PPID; sleep 0.3; for i in $(seq 1500); do /bin/true; done"
        command = (tool("taskset"), "-c", min(os.sched_getaffinity(0)), "sh", "-c", script)
        told = self.wick("profile", "-N", "-m", "256K", "-F", 10000, "-e", "cpu-clock:u", "--call-graph", "fp", *command).err
        self.assertRegex(told, r"Health: +[1-9]\d* samples lost")
        self.assertRegex(told, r"Not shown: .*in the kernel")

    def test_short_threads_beside_a_long_one(self) -> None:
        script = short_threads(0.6, 80)
        need_sampling("kernel")
        told = self.wick("profile", "-F", 40, "-e", "cpu-clock", "--call-graph", "fp", sys.executable, "-c", script).err
        self.assertIn("short-lived threads", told)

    def test_a_command_s_many_threads_with_twenty_samples_each(self) -> None:
        script = """import threading, time
def work():
    while time.thread_time() < 0.02: sum(range(2000))
for _ in range(60): threading.Thread(target=work).start()"""
        need_sampling("kernel")
        words = ["-e", "cpu-clock", "--call-graph", "fp", sys.executable, "-c", script]
        self.assertRegex(self.wick("profile", "-F", 1000, *words).err, r"each of 6\d threads that ran little")
        self.assertNotIn("ran little", self.wick("profile", "-F", 4000, *words).err)

    def test_attached_threads_that_run_little(self) -> None:
        script = """import threading, time
def beat():
    while True: time.sleep(0.05); sum(range(9999))
for _ in range(200): threading.Thread(target=beat).start()
print("begun", flush=True)"""
        job = self.start(sys.executable, "-c", script)
        job.wait_for("begun")
        told = self.wick("profile", "-e", "cpu-clock:u", "--call-graph", "fp", "-p", job.pid, "sleep", 0.7).err
        self.assertRegex(told, r"\d+ threads that ran little")

    def test_attached_threads_that_have_no_sample_at_all(self) -> None:
        """Each works for 4 ms of a period of 100, beside one that has samples."""
        script = """import threading, time
go = threading.Event()
def serve():
    go.wait(); end = time.thread_time() + 0.004
    while time.thread_time() < end: sum(range(2000))
    done.release(); time.sleep(1000)
done = threading.Semaphore(0)
for _ in range(100): threading.Thread(target=serve).start()
print("begun", flush=True); open("go").read(); go.set()
while time.thread_time() < 0.35: sum(range(2000))
for _ in range(100): done.acquire()
open("done", "w").close()"""
        for name in ("go", "done"):
            os.mkfifo(self.folder / name)
        job = self.start(sys.executable, "-c", script)
        job.wait_for("begun")
        wait = ": >go; cat done"
        told = self.wick("profile", "-F", 10, "-e", "cpu-clock:u", "--call-graph", "fp", "-p", job.pid, "sh", "-c", wait).err
        self.assertRegex(told, r"% of [\d.]+ s in user space, in 10\d threads that ran little")
