"""`record` samples what it is pointed at, as often as it is told, and nothing else."""

import os
import re
import signal
from pathlib import Path

from harness import PERFWICK, Result, Word, tool, wait_until
from programs import ENDLESS, FRAME_POINTERS, SamplingCase, build
from running import InCgroup, RunningWorkloads, let_run
from samples import assert_path, assert_shares, inside, read_samples

NOBODY = 65534


class Tasks(RunningWorkloads):
    def begin_threads(self) -> tuple[int, dict[str, int]]:
        pid = self.begin(build("threads.c")).pid
        tasks = Path(f"/proc/{pid}/task").iterdir()
        return pid, {(task / "comm").read_text().strip(): int(task.name) for task in tasks}

    def test_process_with_all_its_threads(self) -> None:
        pid, tids = self.begin_threads()
        samples = self.watch([tids["left"], tids["right"]], "-p", pid, "--call-graph", "live")
        for name in ("left", "right"):
            found = {sample[:3] for sample in inside(samples, f"run_{name}")}
            self.assertEqual(found, {(name, pid, tids[name])})

    def test_process_whose_first_thread_has_ended(self) -> None:
        pid = self.begin(build("threads.c", "-DLEAVES")).pid
        wait_until(lambda: not Path(f"/proc/{pid}/maps").read_text(), "the first thread has ended")
        tids = [int(task.name) for task in Path(f"/proc/{pid}/task").iterdir() if int(task.name) != pid]
        assert_path(self, self.watch(tids, "-p", pid, "--call-graph", "live"), "run_left")

    def test_one_thread(self) -> None:
        _, tids = self.begin_threads()
        samples = self.watch([tids["left"]], "-t", tids["left"], "--call-graph", "dwarf", "-F", 999)
        self.assertEqual({sample.tid for sample in samples}, {tids["left"]})
        assert_path(self, samples, "run_left")

    def test_several_processes(self) -> None:
        pids = [self.begin(build("shares.c")).pid for _ in range(3)]
        samples = self.watch(pids[:2], "-p", f"{pids[0]},{pids[1]}")
        self.assertEqual({sample.pid for sample in samples}, set(pids[:2]))
        assert_shares(self, samples)

    def test_a_command_sets_the_length_and_is_not_sampled(self) -> None:
        target = self.begin(build("shares.c"))
        self.wick("record", "-p", target.pid, "--", build("threads.c"), 100)
        self.assertEqual({sample.pid for sample in read_samples(self)}, {target.pid})
        self.assertIsNone(target.process.poll())

    def test_ends_with_the_process(self) -> None:
        target = self.begin(build("shares.c"))
        recorder = self.start(PERFWICK, "record", "-p", target.pid)
        recorder.wait_for("press Ctrl-C")
        let_run(target.pid)
        target.close()
        self.assertEqual(recorder.finish().status, 0)
        assert_shares(self, read_samples(self))

    def test_children_are_sampled_unless_told_otherwise(self) -> None:
        command: list[Word] = ["--", "sh", "-c", '"$0" 100; true', build("shares.c")]
        self.wick("record", *command)
        self.assertIn("shares", {sample.comm for sample in read_samples(self)})
        self.wick("record", "--no-inherit", *command)
        self.assertNotIn("shares", {sample.comm for sample in read_samples(self)})

    def test_earlier_children_are_told_of(self) -> None:
        master = self.start("sh", "-c", "sleep 1000 & echo $! forked; wait")
        master.wait_for("forked")
        child = int(master.printed()[0].split()[0])
        self.addCleanup(os.kill, child, signal.SIGKILL)
        told = self.wick("record", "-p", master.pid, "true").err
        self.assertIn(f"process {master.pid} has 1 child that -p does not watch", told)
        self.assertIn("has 1 child", self.wick("stat", "-p", master.pid, "true").err)
        self.assertNotIn("does not watch", self.wick("record", "-p", f"{child},{master.pid}", "true").err)

    def test_missing_targets(self) -> None:
        beyond_all_pids = 2**22 + 1
        self.assert_refused(self.attempt("record", "-p", beyond_all_pids), "process 4194305: No such process")
        self.assert_refused(self.attempt("record", "-t", beyond_all_pids), "thread 4194305: No such process")
        self.assertEqual(self.files(), [])


class Cpus(InCgroup):
    def begin_in_cgroup(self, cpu: int) -> int:
        pid = self.begin(tool("taskset"), "-c", cpu, build("shares.c")).pid
        (self.cgroup / "cgroup.procs").write_text(str(pid))
        return pid

    def sampled_cpus(self) -> set[int]:
        return {int(cpu) for cpu in re.findall(r"\[(\d+)\]", self.wick("script", "-G", "-F", "cpu").out)}

    def test_all_cpus(self) -> None:
        cpus = os.sched_getaffinity(0)
        pids = [self.begin_in_cgroup(cpu) for cpu in (min(cpus), max(cpus))]
        self.begin(build("shares.c"))
        samples = self.watch(pids, "-a", "-G", self.cgroup.name, "--call-graph", "live", "-F", 999)
        self.assertEqual({sample.pid for sample in inside(samples, "work")}, set(pids))
        self.assertEqual(self.sampled_cpus(), {min(cpus), max(cpus)})
        assert_path(self, samples, "main", "work", "heavy")

    def test_one_cpu(self) -> None:
        cpus = os.sched_getaffinity(0)
        if len(cpus) < 2:
            self.skipTest("there is only one CPU")
        pids = [self.begin_in_cgroup(cpu) for cpu in (min(cpus), max(cpus))]
        samples = self.watch(pids, "-C", max(cpus), "-G", self.cgroup.name)
        self.assertEqual({sample.pid for sample in inside(samples, "heavy")}, {pids[1]})
        self.assertEqual(self.sampled_cpus(), {max(cpus)})

    def test_a_cgroup_for_each_event(self) -> None:
        names = [f"{self.cgroup.name}/{name}" for name in ("a", "b")]
        pids = []
        for name in names:
            (self.cgroup.parent / name).mkdir()
            self.addCleanup((self.cgroup.parent / name).rmdir)
            pids.append(self.begin(build("shares.c")).pid)
            (self.cgroup.parent / name / "cgroup.procs").write_text(str(pids[-1]))
        samples = self.watch(pids, "-N", "-e", "cpu-clock/name=a/,cpu-clock/name=b/", "-G", ",".join(names))
        self.assertEqual({(s.event, s.pid) for s in inside(samples, "heavy")}, set(zip("ab", pids)))
        self.assertEqual(self.wick("evlist").out.split(), ["a", "b", "dummy:u", "dummy:u"])

    def test_one_user(self) -> None:
        other = self.start(build("shares.c"), ENDLESS, user=NOBODY)
        (self.cgroup / "cgroup.procs").write_text(str(other.pid))
        pids = [self.begin_in_cgroup(min(os.sched_getaffinity(0))), other.pid]
        for user, pid in (("root", pids[0]), (NOBODY, pids[1])):
            samples = self.watch(pids, "-N", "-u", user, "-G", self.cgroup.name)
            self.assertEqual({sample.pid for sample in inside(samples, "heavy")}, {pid})

    def test_missing_cpu_and_cgroup(self) -> None:
        self.assert_refused(
            self.attempt("record", "-C", 4000, "-G", self.cgroup.name), "CPU 4000 is not online"
        )
        self.assert_refused(self.attempt("record", "-G", f"{self.cgroup.name}/none"), "cannot open cgroup")


class Rates(SamplingCase):
    def test_frequency(self) -> None:
        self.wick("record", "-e", "cpu-clock:u", "-F", 500, "--", build("shares.c"), 200)
        samples = read_samples(self)
        self.assertEqual({sample.period for sample in samples}, {2_000_000})
        self.assertAlmostEqual(len(samples), 100, delta=50)

    def test_frequency_beyond_the_limit(self) -> None:
        result = self.wick("record", "-e", "page-faults:u", "-F", 10**9, "--", "true")
        self.assertEqual(result.err.count("perf_event_max_sample_rate"), 1)
        result = self.wick("record", "-e", "page-faults:u", "-F", "max", "--", "true")
        self.assertNotIn("perf_event_max_sample_rate", result.err)

    def test_count(self) -> None:
        for period in (1, 10):
            self.wick("record", "-e", "page-faults:u", "-c", period, "--", build("stacks.c"), "faults", 1000)
            samples = inside(read_samples(self), "scene_faults")
            self.assertEqual({sample.period for sample in samples}, {period})
            self.assertAlmostEqual(len(samples), 1000 // period, delta=3)

    def test_depth_of_frame_pointer_chains(self) -> None:
        program = build("stacks.c", *FRAME_POINTERS)
        self.wick("record", "-e", "cpu-clock:u", "--call-graph", "fp,5", "--", program, "deep", 20, 16)
        self.assertEqual({len(sample.frames) for sample in inside(read_samples(self), "leaf")}, {5})

    def test_size_of_stack_copies(self) -> None:
        for size, frames in ((4096, 3), (16384, 10)):
            words: list[Word] = ["--call-graph", f"dwarf,{size}", "-F", 499]
            self.wick("record", *words, "--", build("stacks.c"), "deep", 10, 1500)
            depths = {sample.functions.count("descend") for sample in inside(read_samples(self), "leaf")}
            self.assertEqual(max(depths), frames)

    def record_stopped(self, buffer: Word) -> Result:
        """The workload stops the recorder, and so overruns a small buffer by a known amount."""
        script = 'kill -STOP $PPID; "$0" faults 5000; kill -CONT $PPID'
        words: list[Word] = ["-e", "page-faults:u", "-c", 1, "-m", buffer, "--", "sh", "-c", script]
        return self.wick("record", *words, build("stacks.c"))

    def test_lost_samples_are_told(self) -> None:
        for result in (self.record_stopped(1), self.wick("report"), self.wick("script")):
            (lost,) = re.findall(r"(\d+) samples \([\d.]+%\) were lost", result.err)
            self.assertAlmostEqual(int(lost), 5000, delta=1000)

    def test_a_larger_buffer_loses_nothing(self) -> None:
        self.assertNotIn("lost", self.record_stopped("256K").err)
        self.assertGreaterEqual(len(inside(read_samples(self), "scene_faults")), 5000)
