"""`top` on workloads that the tests start: as text, and in tmux."""

import os
import platform
import re
import signal
import subprocess
from collections.abc import Callable
from pathlib import Path

from harness import PERFWICK, Job, Word, tool, wait_until
from peaks import assert_flat
from programs import FRAME_POINTERS, build, need_sampling
from running import InCgroup, RunningWorkloads
from terminal import Terminal

QUICK: list[Word] = ["top", "-d", 0.1]
FAULTS: list[Word] = ["-e", "page-faults:u", "-c", 1, "-m", "1M"]
Table = dict[str, list[float]]


def tables(job: Job) -> list[Table]:
    """The figures of each refresh that has been printed whole, by the last word of each row."""
    parts = re.split(r"(?m)^# \d+ samples/s.*\n", job.printed()[0].decode())[1:]
    rows = (re.findall(r"(?m)^((?: +[\d.]+%?)+)  +(?:\S.* )?(\S+) *$", part) for part in parts)
    return [
        {name: [float(n) for n in figures.replace("%", "").split()] for figures, name in r[::-1]}
        for r in rows
    ]


class Watching(RunningWorkloads):
    def top(self, *words: Word) -> Job:
        job = self.start(PERFWICK, *QUICK, *words)
        job.wait_for("samples/s")
        return job

    def await_table(self, job: Job, is_right: Callable[[Table], object]) -> Table:
        wait_until(lambda: any(map(is_right, tables(job))) or job.process.poll() is not None, "top shows it")
        found = [table for table in tables(job) if is_right(table)]
        self.assertTrue(found, job.printed())
        return found[0]

    def waiting(self, *words: Word) -> Job:
        job = self.start(*words, stdin=subprocess.PIPE, bufsize=0)
        job.wait_for("begun")
        return job

    def feed(self, workload: Job, count: int) -> Job:
        """Keeps it faulting, since what top shows fades however late a test looks."""
        return self.start(
            "sh", "-c", f"while echo {count}; do sleep 0.02; done", stdout=workload.process.stdin
        )


class Text(Watching):
    def test_shares_of_a_process_until_it_ends(self) -> None:
        workload = self.begin(build("shares.c"))
        top = self.top(
            "-p", workload.pid, "-e", "cpu-clock:u", "--call-graph", "live,none", "-n", "--no-children"
        )
        self.await_table(top, lambda t: "light" in t and t["light"][1] > 40 and abs(t["heavy"][0] - 75) < 5)
        workload.close()
        result = top.finish()
        self.assertEqual(result.status, 0)
        self.assertIn("all that was being watched has ended", result.err)
        # One thread cannot give more than the 4,000 that are asked for.
        self.assertLess(max(map(int, re.findall(r"(\d+) samples/s", result.out))), 4800)
        self.assertEqual(self.files(), [])
        self.assertFalse((self.folder / ".debug").exists())

    def test_the_past_fades_by_an_eighth(self) -> None:
        workload = self.waiting(build("phases.c"))
        words: list[Word] = ["-p", workload.pid, *FAULTS, "--show-total-period"]
        fading, zeroing = self.top(*words), self.top(*words, "-z")
        workload.process.stdin.write(b"4000\n")
        self.await_table(fading, lambda t: "first" in t and 1000 < t["first"][1])
        wait_until(lambda: 0 < tables(fading)[-1].get("first", [0, 1])[1] < 400, "it has faded")
        periods = [table["first"][1] for table in tables(fading) if "first" in table]
        for before, after in list(zip(periods, periods[1:]))[-4:]:
            self.assertAlmostEqual(after, before * 7 / 8, delta=1)
        workload.process.stdin.write(b"500\n")
        self.await_table(fading, lambda t: "first" in t and "later" in t and t["later"][0] > t["first"][0])
        workload.process.stdin.close()
        self.assertEqual(workload.finish().status, 0)
        wait_until(lambda: zeroing.process.poll() is not None, "top has ended")
        for name, count in (("first", 4000), ("later", 500)):
            self.assertAlmostEqual(sum(t[name][1] for t in tables(zeroing) if name in t), count, delta=2)

    def test_threads_keys_and_rows(self) -> None:
        pid = self.begin(build("threads.c")).pid
        tids = {
            (task / "comm").read_text().strip(): task.name for task in Path(f"/proc/{pid}/task").iterdir()
        }
        one = self.top("-t", tids["left"], "-s", "cpu,comm")
        both = self.top("-p", pid, "-s", "pid", "-F", 999)
        short = self.top("-p", pid, "-E", 1, "--comms", "right")
        self.assertEqual(set(self.await_table(one, len)), {"left"})
        self.await_table(both, lambda t: {f"{tids[name]}:{name}" for name in ("left", "right")} <= set(t))
        self.assertLess(
            self.await_table(short, lambda t: "run_right" in t and t["run_right"][0] < 70)["run_right"][0], 70
        )
        self.assertEqual(max(map(len, tables(short))), 1)
        for job, number, status in ((one, signal.SIGINT, 0), (both, signal.SIGTERM, -signal.SIGTERM)):
            os.kill(job.pid, number)
            self.assertEqual(job.finish().status, status)

    def test_kernel_or_user_space(self) -> None:
        need_sampling("kernel")
        pid = self.begin(build("shares.c")).pid
        for flag, level in (("-K", "."), ("-U", "k")):
            top = self.top("-p", pid, flag)
            self.await_table(top, lambda table: len(table) > 1)
            self.assertEqual(set(re.findall(r"\[(.)\] ", top.printed()[0].decode())), {level})
            top.close()

    def test_call_graphs(self) -> None:
        pid = self.begin(build("shares.c")).pid
        for method in ("live", "dwarf,4096"):
            top = self.top("-p", pid, "-F", 499, "--no-children", "--call-graph", f"{method},folded,caller")
            top.wait_for("main;work;heavy")
            top.close()

    def test_a_reader_that_leaves(self) -> None:
        pid = self.begin(build("shares.c")).pid
        result = self.call(
            "sh", "-c", f'{{ "$0" top -d 0.1 -p {pid} -e cpu-clock:u; echo $? >&2; }} | head -1', PERFWICK
        )
        self.assertEqual(result.err.split()[-1], str(128 + signal.SIGPIPE))
        self.assertNotIn("pipe", result.err)

    def test_mistakes(self) -> None:
        mine: list[Word] = ["-p", self.begin(build("shares.c")).pid, "-e", "cpu-clock:u"]
        for words, cause in (
            (["-p", 2**30], "cannot attach to process"),
            ([*mine, "-s", "nonesuch"], "the key 'nonesuch' is not supported"),
            ([*mine, "-K", "-U"], "leave nothing to show"),
            ([*mine, "-d", 0], "not a number of seconds"),
            ([*mine, "--call-graph", "fp,sideways"], "'sideways' is not supported"),
            ([*mine, "sleep", 1], "name it with -p"),
        ):
            self.assert_refused(self.attempt("top", *words), cause)


class Memory(Watching):
    def await_refreshes(self, top: Job, count: int) -> float:
        """Returns the memory that it then holds, in MiB."""
        seen = len(tables(top))
        wait_until(lambda: len(tables(top)) >= seen + count, "top has refreshed")
        return int(re.findall(r"VmRSS:\s+(\d+)", Path(f"/proc/{top.pid}/status").read_text())[0]) / 1024

    def test_processes_that_have_ended_are_forgotten(self) -> None:
        script = 'echo begun; while read count; do "$0" $count; echo over $count; done'
        shell = self.waiting("sh", "-c", script, build("churn.c"))
        top, sizes = self.top("-p", shell.pid, "-e", "page-faults:u", "-c", 50, "-s", "symbol"), []
        for count in (1500, 3000):
            shell.process.stdin.write(b"%d\n" % count)
            shell.wait_for(f"over {count}")
            sizes.append(self.await_refreshes(top, 3))
        assert_flat(self, *sizes, 10)
        self.await_table(top, lambda table: "survivor" in table)

    def test_stray_addresses_are_forgotten_and_others_keep_their_names(self) -> None:
        if platform.machine() not in ("x86_64", "aarch64"):
            self.skipTest("the workload does not know this machine's frames")
        workload, sizes = self.waiting(build("strays.c", *FRAME_POINTERS)), []
        words: list[Word] = ["-p", workload.pid, *FAULTS, "--call-graph", "fp,none", "-s", "symbol"]
        zeroing, fading = self.top(*words, "-z"), self.top(*words, "--no-children", "-n")
        feeder = self.feed(workload, 100)
        wait_until(lambda: workload.printed()[0].count(b"ready") > 20, "it has had 200,000 addresses")
        self.await_refreshes(fading, 3)
        feeder.close()
        late = [table["stray"][0] for table in tables(fading) if sum(row[1] for row in table.values()) > 90]
        self.assertGreater(min(late), 90)
        fading.close()
        for _ in range(20):
            workload.process.stdin.write(b"400\n")
            sizes.append(self.await_refreshes(zeroing, 1))
        assert_flat(self, max(sizes[:7]), min(sizes[-5:]), 15)


class Cpus(Watching, InCgroup):
    def test_all_and_one(self) -> None:
        cpus = os.sched_getaffinity(0)
        pids = [
            self.begin(tool("taskset"), "-c", cpu, build("shares.c")).pid for cpu in (min(cpus), max(cpus))
        ]
        for pid in pids:
            (self.cgroup / "cgroup.procs").write_text(str(pid))
        self.begin(build("shares.c"))
        for words, seen in ((["-a"], pids), ([], pids), (["-C", max(cpus)], pids[len(cpus) > 1 :])):
            top = self.top(*words, "-G", self.cgroup.name, "-s", "pid", "-F", 999)
            wanted = {f"{pid}:shares" for pid in seen}
            self.await_table(top, lambda table: wanted <= set(table))
            self.assertEqual({name for table in tables(top) for name in table}, wanted)
            top.close()


class Browser(Watching):
    def test_pages_follow_the_samples(self) -> None:
        workload, terminal = self.waiting(build("phases.c")), Terminal(self)
        terminal.run(*QUICK, "-p", workload.pid, *FAULTS, "--call-graph", "live,2048", "--no-children")
        terminal.expect("Collecting samples", f"pid: {workload.pid}")
        feeder = self.feed(workload, 20)
        terminal.expect(r"Symbol\n\+ +[\d.]+% +phases +\[\.\] later")
        terminal.press("Enter")
        before = terminal.expect(r"later\n +- Callers\n.* main")
        terminal.wait(lambda screen: "Callers" in screen and screen != before, "a refresh")
        terminal.press("f")
        terminal.expect(r"^\[frozen\]")
        terminal.press("f", "g")
        terminal.expect("▏main", "▏later", absent="frozen")
        terminal.resize(50, 15)
        terminal.press("q", "a")
        terminal.expect(r"\Alater +phases +[1-9]", r"\*page = 1")
        terminal.press("C-z")
        terminal.expect_shell()
        terminal.resize(100, 40)
        terminal.type("fg")
        terminal.expect(r"\Alater +phases")
        feeder.close()
        workload.process.stdin.close()
        self.assertIn("all that was being watched has ended", terminal.expect_end())

    def test_endings(self) -> None:
        pid, terminal = self.begin(build("shares.c")).pid, Terminal(self)
        for ending, status in (("q", 0), ("C-c", 0), (signal.SIGTERM, 143), (signal.SIGABRT, 134)):
            terminal.run("top", "-p", pid)
            terminal.expect(r"\] heavy", r"^\? help")
            if isinstance(ending, str):
                terminal.press(ending)
            else:
                os.kill(terminal.pid(), ending)
            terminal.expect_end(status)

    def test_text_fills_the_screen(self) -> None:
        pid, terminal = self.begin(build("shares.c")).pid, Terminal(self, 60, 16)
        terminal.run(*QUICK, "-p", pid, "--stdio", "--call-graph", "live")
        terminal.expect(r"\A# \d+ samples/s", "100.00%")
        terminal.press("C-c")
        terminal.expect_end()
