"""The agent only ever watches a workload of the test's own, or a cgroup that holds nothing else."""

import os
import re
import shlex
import shutil
import signal
import threading
from collections import Counter
from pathlib import Path

from fleets import PASSWORD, Answer, FleetCase
from harness import PERFWICK, Job, Word, tool, wait_until
from installed import PROJECT
from programs import build
from running import InCgroup, RunningWorkloads, let_run

UNIT = PROJECT / "contrib/perfwick-agent.service.in"


class Watching(FleetCase, RunningWorkloads):
    def setUp(self) -> None:
        super().setUp()
        self.way, self.spool = self.proxy(), self.folder / "spool"
        self.program = Path(shutil.copy(build("shares.c"), self.folder))
        self.worker = self.begin(self.program)

    def agent(self, *words: Word, target: list[Word] | None = None) -> Job:
        words = (*self.at(self.way), "--spool", self.spool, "--interval", "1s", "-F", 500, "-e", "cpu-clock", *words)
        job = self.start(PERFWICK, "fleet", "agent", *words, *(target or ["-p", self.worker.pid]))
        job.wait_for("recording for")
        return job

    def stop(self, agent: Job) -> str:
        os.kill(agent.pid, signal.SIGTERM)
        result = agent.finish()
        self.assertEqual(result.status, 0, result.err)
        return result.err

    def waiting(self) -> list[Path]:
        return sorted(self.spool.glob("0*.data"))

    def go_away(self) -> None:
        """A status that is not tried again at once keeps the test short."""
        self.way.handle = lambda request: Answer(500, b"away")

    def come_back(self) -> None:
        self.way.handle = self.way.forward


class Agent(Watching):
    def test_it_pushes_each_interval_and_the_rest_at_the_end(self) -> None:
        agent = self.agent("--label", "service=web")
        wait_until(lambda: self.count("pushes_v1") >= 2, "two intervals are pushed")
        self.stop(agent)
        self.assertEqual(self.waiting(), [])
        found = self.in_fleet("--where", "service=web", "--where", f"host={os.uname().nodename}", "--since", "5m", "--no-inline")
        shares = {name: sum(n for stack, n in found.items() if f";main;work;{name}" in stack) / found.total() for name in ("heavy", "light")}
        self.assertAlmostEqual(shares["heavy"], 0.75, delta=0.15)
        self.assertAlmostEqual(shares["light"], 0.25, delta=0.15)

    def test_while_the_server_is_away_recordings_wait_with_their_names_and_labels(self) -> None:
        agent = self.agent("--label", "release=1")
        self.go_away()
        wait_until(lambda: len(self.waiting()) >= 2, "two recordings wait")
        self.assertEqual(self.stop(agent).count("away; recordings wait in"), 1)
        expected = self.folded("-i", *self.waiting())
        self.worker.close()
        self.program.unlink()
        self.come_back()
        self.worker = self.begin(build("shares.c", "-O1"))
        agent = self.agent("--label", "release=2")
        let_run(self.worker.pid)
        self.stop(agent)
        self.assertEqual(self.in_fleet("--where", "release=1"), expected)
        self.assertTrue(any(";heavy" in stack for stack in expected))
        self.assertTrue(self.in_fleet("--where", "release=2"))
        self.assertEqual(self.waiting(), [])

    def test_the_bound_drops_the_oldest_and_says_so(self) -> None:
        agent = self.agent("--spool-size", "30K")
        self.go_away()
        wait_until(self.waiting, "a recording waits")
        first = self.waiting()[0]
        agent.wait_for("the spool is over its limit of 30720 bytes, so 1 recording from")
        self.assertFalse(first.exists() or first.with_suffix(".note").exists())
        self.come_back()
        agent.wait_for("takes pushes again")
        self.stop(agent)
        self.assertFalse(self.is_empty())

    def test_the_bound_holds_while_the_server_hangs(self) -> None:
        agent = self.agent("--spool-size", "1K")
        is_asked, may_answer = threading.Event(), threading.Event()
        self.addCleanup(may_answer.set)
        self.way.handle = lambda request: (is_asked.set(), may_answer.wait(), self.way.forward(request))[2]
        wait_until(is_asked.is_set, "a push hangs")
        in_hand = self.waiting()[0]
        wait_until(lambda: agent.printed()[1].count("over its limit") >= 2, "recordings are dropped")
        # That one, the newest, and perhaps the one before it, which is about to go.
        self.assertLessEqual(len(self.waiting()), 3)
        self.assertIn(in_hand, self.waiting())
        may_answer.set()
        wait_until(lambda: not in_hand.exists(), "it is pushed")
        self.assertNotIn("set aside", self.stop(agent))
        self.assertFalse(self.is_empty())

    def test_off_cpu(self) -> None:
        words = ["fleet", "agent", *self.url, "--spool", self.spool, "--interval", "1s", "-F", 500, "--off-cpu"]
        slept = int(self.wick(*words, "--", build("naps.c"), 6, 100).out.split()[0])
        found = self.in_fleet("--wall", "--no-inline")
        self.assertAlmostEqual(sum(n for stack, n in found.items() if ";nap;" in stack) / slept, 1, delta=0.1)
        self.assertTrue(any(";work" in stack for stack in found))

    def test_its_command_inherits_no_credentials(self) -> None:
        words = ["fleet", "agent", *self.url, "--spool", self.spool, "-e", "cpu-clock"]
        environment = {"CLICKHOUSE_USER": "writer", "CLICKHOUSE_PASSWORD": PASSWORD, "OTHER": "kept"}
        told = self.wick(*words, "--", "sh", "-c", "env; echo ===; cat /proc/$PPID/environ", env=environment).out
        own, agents = told.split("===\n")
        self.assertNotIn("CLICKHOUSE", own)
        self.assertNotIn(PASSWORD, agents)
        self.assertTrue("OTHER=kept" in own and "OTHER=kept" in agents)
        self.assertEqual(self.waiting(), [])

    def test_what_a_killed_agent_had_recorded_is_pushed_by_the_next(self) -> None:
        agent = self.agent("--interval", "1h", "--label", "run=1")
        current = self.spool / "current.data"
        wait_until(lambda: b"heavy" in self.attempt("script", "-i", current).data, "samples are on the disk")
        self.assert_refused(self.attempt("fleet", "agent", *self.url, "--spool", self.spool, "-p", self.worker.pid), "another agent")
        agent.close()
        expected = Counter(self.attempt("export", "--format", "folded", "-i", current).out.splitlines())
        self.stop(self.agent("--label", "run=2"))
        self.assertEqual(Counter(self.wick("export", "--format", "folded", *self.url, "--where", "run=1").out.splitlines()), expected)

    def test_idle_intervals_count_as_recorded_time(self) -> None:
        os.kill(self.worker.pid, signal.SIGSTOP)
        agent = self.agent()
        wait_until(lambda: self.count("pushes_v1", where="empty(buckets) AND end_ms > begin_ms") >= 2, "two are pushed")
        self.stop(agent)
        self.assertTrue(self.is_empty())

    def test_binaries_in_a_container_are_named(self) -> None:
        if self.start(tool("unshare"), "-m", "true").finish().status:
            self.skipTest("no mount namespace can be made")
        (self.folder / "inside").mkdir()
        self.worker.close()
        script = 'mount -t tmpfs none inside && mv shares inside && exec inside/shares "$0"'
        self.worker = self.begin("unshare", "-m", "sh", "-c", script)
        agent = self.agent()
        wait_until(lambda: self.count("samples_v1"), "samples are pushed")
        self.stop(agent)
        self.worker.close()
        self.assertTrue(any(";main;work;heavy" in stack for stack in self.in_fleet()))

    def test_each_new_cause_is_told(self) -> None:
        agent = self.agent()
        self.go_away()
        agent.wait_for("away; recordings wait")
        self.way.handle = lambda request: Answer(403, b"who?")
        agent.wait_for("who?")

    def test_its_command_inherits_no_connection(self) -> None:
        words = ["fleet", "agent", *self.url, "--spool", self.spool, "-e", "cpu-clock"]
        self.assertNotIn("socket:", self.wick(*words, "--", "sh", "-c", "ls -l /proc/$$/fd").out)

    def test_a_bad_recording_is_set_aside(self) -> None:
        self.spool.mkdir()
        (self.spool / f"{1:015}.data").write_text("no recording")
        (self.spool / f"{1:015}.note").write_text("perfwick spool 1\nspan 1 2\n")
        agent = self.agent()
        wait_until(lambda: self.count("pushes_v1"), "the next is pushed")
        self.assertIn("set aside", self.stop(agent))
        self.assertEqual((self.spool / f"{1:015}.rejected").read_text(), "no recording")

    def test_a_server_that_refuses_is_a_mistake_and_one_that_is_away_is_not(self) -> None:
        words = ["fleet", "agent", "--spool", self.spool, "-e", "cpu-clock", "-F", 500]
        self.assert_refused(self.attempt(*words, "--url", f"{self.way.url}?database=none", "--", "true"), "fleet init")
        self.way.handle = lambda request: None
        result = self.wick(*words, *self.at(self.way), "--", self.program, 100)
        self.assertIn("recordings wait in", result.err)
        self.assertEqual(len(self.waiting()), 1)


class Service(Watching, InCgroup):
    def test_the_command_of_the_unit(self) -> None:
        (self.cgroup / "cgroup.procs").write_text(str(self.worker.pid))
        line = re.search(r"(?m)^ExecStart=(.*)", UNIT.read_text())[1].replace("@CMAKE_INSTALL_FULL_BINDIR@/perfwick", str(PERFWICK))
        values = {"${PERFWICK_URL}": self.url[1], "${STATE_DIRECTORY}": str(self.spool), "$PERFWICK_OPTIONS": f"--label a=b -G {self.cgroup.name}"}
        for name, value in values.items():
            self.assertIn(name, line)
            line = line.replace(name, value)
        agent = self.start(*shlex.split(line))
        agent.wait_for("recording for")
        for _ in range(5):
            let_run(self.worker.pid)
        self.stop(agent)
        self.worker.close()
        self.assertEqual({stack.split(";")[0] for stack in self.in_fleet("--where", "a=b")}, {"shares"})

    def test_systemd_accepts_the_unit(self) -> None:
        unit = self.folder / UNIT.stem
        unit.write_text(UNIT.read_text().replace("@CMAKE_INSTALL_FULL_BINDIR@", str(PERFWICK.parent)))
        self.assertNotIn(unit.name, self.call(tool("systemd-analyze"), "verify", "--man=no", unit).err)
