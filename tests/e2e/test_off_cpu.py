"""--off-cpu and --wall, judged by programs that time their own waits, and by perf."""

import gzip
import os
import re
import shutil
import signal
import time
from collections.abc import Sequence
from pathlib import Path

import exports
import perfdata
import test_library
from harness import FIXTURES, PERFWICK, Case, Word, new_perf, old_perf, tool, wait_until
from perfdata import Event, Field
from perfdata_writer import Form, Writer
from programs import FRAME_POINTERS, SamplingCase, build, may_sample, need_sampling
from running import InCgroup
from samples import Sample, inside, read_samples

NOBODY = 65534
SECOND = 10**9
EVENT_DESC, BPF_OUTPUT, USER_CONTEXT = 12, 10, 2**64 - 512
UNTIMED = 2**64 - 2**32


def weight(samples: Sequence[Sample], *path: str) -> int:
    return sum(sample.period for sample in samples if sample.passes_through(*path))


def of_event(samples: Sequence[Sample], event: str) -> list[Sample]:
    return [sample for sample in samples if sample.event == event]


def totals(report: str) -> dict[str, int]:
    return {name: int(count) for name, count in re.findall(r"of event '(.*)'.*\n.*: (\d+)", report)}


class Naps(SamplingCase):
    def setUp(self) -> None:
        super().setUp()
        need_sampling("kernel")

    def record(self, *options: Word, shape: Sequence[int] = (8, 20), flags: Sequence[str] = ()) -> None:
        out = self.wick("record", "--off-cpu", *options, "--", build("naps.c", *flags), *shape).out
        self.slept, self.lived = map(int, out.split())

    def assert_naps(self, samples: Sequence[Sample], *path: str) -> None:
        waits = [sample for sample in samples if not sample.event.startswith("cpu-clock")]
        self.assertAlmostEqual(weight(waits, *path) / self.slept, 1, delta=0.02)

    def test_a_quarter_runs_and_the_rest_sleeps(self) -> None:
        self.record()
        samples = read_samples(self, "--wall")
        self.assertEqual({sample.event for sample in samples}, {"wall-clock"})
        self.assertAlmostEqual(weight(samples, "main", "live") / self.lived, 1, delta=0.05)
        # A busy machine adds time that is neither.
        own = [sample for sample in samples if sample.functions[0] != "[preempted]"]
        self.assertAlmostEqual(weight(own, "main", "live", "work") / weight(own), 0.25, delta=0.05)
        self.assertAlmostEqual(weight(own, "main", "live", "nap", "[blocked]") / weight(own), 0.75, delta=0.05)
        report = self.wick("report", "--wall").out
        self.assertEqual(totals(report), {"wall-clock": weight(samples)})
        self.wick("flame", "--wall", "-o", "wall.folded")
        lines = (self.folder / "wall.folded").read_text().splitlines()
        self.assertEqual(sum(int(line.split()[-1]) for line in lines), weight(samples))

    def test_perf_reads_the_waits(self) -> None:
        self.record("-z", shape=(3, 15))
        ours = totals(self.wick("report").out)
        self.assertIn("offcpu-time", ours)
        for perf in (old_perf, new_perf):
            self.assertEqual(totals(self.call(perf(), "report", "--stdio").out), ours)
            self.assert_naps(read_samples(self, reader=perf()), "main", "live", "nap")

    def test_a_wait_is_at_its_address_in_user_space(self) -> None:
        self.record(shape=(2, 10))
        report = self.wick("report", "--no-children", "-g", "none", "-s", "sym").out
        self.assertRegex(report.split("offcpu-time")[1], r"\n +\d\d+\.\d+%  \[\.\] \w*clock_nanosleep")

    def test_threads_and_other_ways_to_record(self) -> None:
        ways = ["--call-graph dwarf", "--call-graph no -R -d", "--buildid-offset", "--per-thread", "--threads"]
        ways += ["--all-user --all-cgroups --sample-cpu", "-k monotonic_raw --switch-events", "-e page-faults"]
        for way in ways:
            with self.subTest(way):
                self.record(*way.split(), shape=(2, 10, 1 if way == "--per-thread" else 3))
                self.assert_naps(read_samples(self), "live", "nap")

    def test_frame_pointers(self) -> None:
        self.record("-g", shape=(2, 10), flags=FRAME_POINTERS)
        waits = [s for s in of_event(read_samples(self), "offcpu-time") if "nanosleep" in "".join(s.functions)]
        self.assertAlmostEqual(weight(waits) / self.slept, 1, delta=0.02)

    def test_a_long_wait_is_shared_out_among_files(self) -> None:
        self.record("--switch-output=1s", "--tail-synthesize", shape=(1, 400))
        parts = [read_samples(self, "-i", name) for name in self.files()]
        self.assertGreater(sum(bool(inside(part, "nap")) for part in parts), 1)
        self.assert_naps([sample for part in parts for sample in part], "main", "live", "nap")

    def test_threads_that_share_a_cpu_are_preempted(self) -> None:
        words = [tool("taskset"), "-c", min(os.sched_getaffinity(0)), build("naps.c"), 1, 60, 3]
        _, lived = map(int, self.wick("record", "--off-cpu", "--", *words).out.split())
        samples = read_samples(self)
        self.assertGreater(weight(of_event(samples, "preempted-time"), "live", "work"), 0.1 * SECOND)
        self.assertAlmostEqual(weight(samples, "live") / lived, 1, delta=0.05)

    def test_profile(self) -> None:
        out = self.wick("profile", "--off-cpu", "--", build("naps.c"), 3, 15).err
        self.assertIn("wall-clock", out)
        self.assertRegex(out, r"\d%  \w*clock_nanosleep")
        self.assertRegex(out, r"\d% +blocked +nap ")

    def test_waits_in_the_standard_library_are_laid_to_their_callers(self) -> None:
        for level in ("-O0", "-O2"):
            told = self.wick("profile", "--off-cpu", "--", build("dozer.cc", level)).err
            for function in ("fetch_page", "update_index", "main"):
                self.assertRegex(told, rf"% +blocked +{function}(\(\))? in ", level)

    def test_diff_sees_a_single_wait_grow(self) -> None:
        for side, seconds in (("before", 0.05), ("after", 0.35)):
            (self.folder / side).mkdir()
            for run in range(5):
                self.wick("record", "--off-cpu", "-o", f"{side}/{run}.data", "--", "sleep", seconds)
        told = self.wick("diff", "--wall", "before", "after").out.splitlines()[-1]
        self.assertRegex(told, r"Changed beyond noise: .*nanosleep\S* costs [\d.]+% more")

    def test_lost_records_invent_no_waits(self) -> None:
        for options in ("-m 512K", "-g -m 8", "-g -m 8 --threads"):
            words = [tool("taskset"), "-c", min(os.sched_getaffinity(0)), build("overflow.c")]
            result = self.wick("record", "--off-cpu", *options.split(), "--", *words)
            self.assertIn("were lost", result.err)
            samples = read_samples(self, "--comms", "overflow")
            self.assertLess(weight(of_event(samples, "offcpu-time")), int(result.out) + 0.1 * SECOND, options)

    def test_a_delay_is_not_waited_for(self) -> None:
        start = time.monotonic_ns()
        self.wick("record", "--off-cpu", "-D", 700, "--", "sleep", 0.8)
        self.assertLess(weight(read_samples(self)), time.monotonic_ns() - start - 0.6 * SECOND)


class Asleep(SamplingCase):
    """The threads never run while they are recorded."""

    def setUp(self) -> None:
        super().setUp()
        self.stuck = self.start(build("stuck.c"))
        self.stuck.wait_for("begun")
        threads = list(Path(f"/proc/{self.stuck.pid}/task").iterdir())
        wait_until(lambda: all("State:\tS" in (t / "status").read_text() for t in threads), "both sleep")
        try:
            (threads[0] / "syscall").read_text()
        except OSError:
            self.skipTest("another process may not be traced")

    def test_each_thread_waits_throughout(self) -> None:
        start = time.monotonic_ns()
        self.wick("record", "--off-cpu", "-p", self.stuck.pid, "--", "sleep", 0.3)
        most = time.monotonic_ns() - start
        samples = read_samples(self, "--wall")
        self.assertEqual({sample.pid for sample in samples}, {self.stuck.pid})
        for path in (("main", "idle", "[blocked]"), ("want_lock", "[blocked]")):
            self.assertTrue(0.29 * SECOND < weight(samples, *path) < most, samples)

    def test_code_that_needs_its_frame_pointer(self) -> None:
        for flags in (("-O0", *FRAME_POINTERS), FRAME_POINTERS):
            stuck = self.start(build("stuck.c", *flags))
            stuck.wait_for("begun")
            threads = list(Path(f"/proc/{stuck.pid}/task").iterdir())
            wait_until(lambda: all("State:\tS" in (t / "status").read_text() for t in threads), "both sleep")
            for method in ("live", "dwarf"):
                self.wick("record", "-N", "--off-cpu", "--call-graph", method, "-p", stuck.pid, "--", "sleep", 0.1)
                samples = read_samples(self, "--wall", "--cut-stacks", "mark")
                self.assertNotIn("[cut]", {name for sample in samples for name in sample.functions}, (flags, method))
                self.assertTrue(weight(samples, "_start", "main", "idle"), samples)

    def test_a_range_of_time_takes_its_part_of_a_wait(self) -> None:
        self.wick("record", "--off-cpu", "-t", self.stuck.pid, "--", "sleep", 0.3)
        whole = weight(read_samples(self))
        for ranges, share in (("52%-57%", 0.05), ("0%-50%", 0.5), ("10%-30%,20%-40%,90%-100%", 0.4)):
            part = totals(self.wick("report", "--wall", "--time", ranges).out)["wall-clock"]
            self.assertAlmostEqual(part / whole, share, places=4)

    def test_profile_names_its_target_and_points_to_waits(self) -> None:
        words = ("-p", self.stuck.pid, "--", "sleep", 0.1)
        self.assertIn("--off-cpu shows where it waits", self.wick("profile", *words).err)
        self.wick("profile", "--off-cpu", *words)
        self.assertIn(f"<title>stuck: profile -p {self.stuck.pid} ", (self.folder / "perf.html").read_text())

    def test_one_thread(self) -> None:
        self.wick("record", "--off-cpu", "-t", self.stuck.pid, "--", "sleep", 0.1)
        self.assertEqual({sample.tid for sample in read_samples(self)}, {self.stuck.pid})

    def test_without_a_copy_the_stack_is_marked_as_cut(self) -> None:
        result = self.wick("record", "--off-cpu", "-g", "-p", self.stuck.pid, "--", "sleep", 0.1)
        self.assertIn("found asleep", result.err)
        self.assertEqual({sample.functions[-1] for sample in read_samples(self)}, {"[cut]"})

    def test_a_few_waits_say_nothing_of_frame_pointers(self) -> None:
        busy = self.start(build("shares.c"), 10**6)
        words = ("--off-cpu", "--call-graph", "fp", "-F", 10000, "-t", f"{self.stuck.pid},{busy.pid}", "sleep", 0.5)
        told = self.wick("profile", *words).err
        self.assertIn("frame pointers not checked", told)
        self.assertIn("found asleep", self.attempt("doctor", "perf.data").out)

    def test_only_while_the_events_are_enabled(self) -> None:
        self.attempt("record", "--off-cpu", "-t", self.stuck.pid, "-D", "100-300,700-900")
        lines = self.wick("script", "-G", "-F", "time,period").out.splitlines()
        spans = [(float(end) - int(period) / SECOND, float(end)) for end, period in (l.split(":") for l in lines)]
        gaps = [later[0] - earlier[1] for earlier, later in zip(spans, spans[1:])]
        self.assertEqual([gap > 0.1 for gap in gaps if abs(gap) > 0.001], [True], spans)

    def test_a_killed_recorder_leaves_what_has_passed(self) -> None:
        job = self.start(PERFWICK, "record", "--off-cpu", "-p", self.stuck.pid)
        job.wait_for("Ctrl-C")
        wait_until(lambda: "want_lock" in self.attempt("script").out, "the wait is in the file")
        job.close()
        self.assertIn("want_lock", self.attempt("script").out)


class OrdinaryUser(SamplingCase):
    def test_waits_are_timed_and_long_ones_have_stacks(self) -> None:
        user = None if os.geteuid() else NOBODY
        if may_sample("kernel", user) or not may_sample("user", user):
            self.skipTest("an ordinary user may sample more or less than user space")
        self.folder.chmod(0o777)
        program = shutil.copy(PERFWICK, self.folder / "perfwick")
        result = self.call(program, "record", "--off-cpu", "--", build("naps.c"), 2, 120, user=user)
        self.assertRegex(result.err, "short ones will have no stack.*perf_event_paranoid")
        slept = int(result.out.split()[0])
        waits = of_event(read_samples(self, "-f"), "offcpu-time")
        self.assertAlmostEqual(weight(waits) / slept, 1, delta=0.1)
        self.assertGreater(weight(waits, "main", "live", "nap"), 0.4 * slept)
        self.assertEqual(inside(waits, "work"), [])
        brief = "import time\nfor _ in range(2000): time.sleep(1e-5)"
        self.call(program, "record", "--off-cpu", "--", "/usr/bin/python3", "-c", brief, user=user)
        for view in (["report", "--no-children", "-g", "none"], ["diff", "perf.data.old", "--vs", "perf.data"]):
            self.assertIn("waits have no stack", self.wick(*view, "-f", "--wall").err)


class WholeCpus(InCgroup):
    def test_a_cgroup_s_threads_wait_until_they_end(self) -> None:
        need_sampling("kernel")
        recorder = self.start(PERFWICK, "record", "--off-cpu", "-a", "-G", self.cgroup.name)
        recorder.wait_for("Ctrl-C")
        enter = 'echo $$ >"$0/cgroup.procs" && exec "$@"'
        start = time.monotonic_ns()
        slept = int(self.call("sh", "-c", enter, self.cgroup, build("naps.c"), 2, 15, 2).out.split()[0])
        most = 2 * (time.monotonic_ns() - start)
        time.sleep(0.5)
        os.kill(recorder.pid, signal.SIGINT)
        recorder.finish()
        samples = read_samples(self)
        self.assertAlmostEqual(weight(samples, "live", "nap") / slept, 1, delta=0.05)
        self.assertLess(weight(samples), most)


class Refusals(SamplingCase):
    def test_options_that_would_miss_switches(self) -> None:
        for words, cause in (("-C 0", "may wake on any CPU"), ("--overwrite", "between two records")):
            self.assert_refused(self.attempt("record", "--off-cpu", *words.split(), "--", "true"), cause)

    def test_profile_without_a_clock_runs_nothing(self) -> None:
        result = self.attempt("profile", "--off-cpu", "-e", "page-faults", "--", "touch", "ran")
        self.assert_refused(result, "must include cpu-clock")
        self.assertEqual(self.files(), [])

    def test_wall_needs_both_kinds_of_time(self) -> None:
        self.wick("record", "-e", "cpu-clock", "--", "true")
        self.assert_refused(self.attempt("report", "--wall"), "perf.data lacks; record with --off-cpu")
        self.wick("record", "--off-cpu", "-e", "page-faults", "--", "true")
        self.assert_refused(self.attempt("flame", "--wall"), "perf.data lacks; record with -e cpu-clock")


class Stored(Case):
    def test_the_fixture(self) -> None:
        folder = FIXTURES / "waiting-1"
        words = ["report", "--wall", "-g", "folded,0,caller,period", "--no-children", "-q", "-s", "sym"]
        for name in ("sampled", "seen"):
            report = self.wick(*words, "-f", "-i", folder / f"{name}.data").out
            self.assertEqual(report, (folder / f"{name}.txt").read_text())

    def test_flame_draws_running_time_though_waits_have_more_samples(self) -> None:
        path = FIXTURES / "waiting-1" / "seen.data"
        self.assertRegex(self.wick("flame", "-f", "-i", path).err, "drawing cpu-clock.*preempted-time; --wall")
        self.assertIn("; --wall", self.wick("export", "--format", "folded", "-f", "-i", path).err)

    def test_diff_gives_every_time_in_milliseconds(self) -> None:
        path = FIXTURES / "waiting-1" / "sampled.data"
        rows = re.findall(r"(?m)^ +[\d.]+ +(\S+)", self.wick("diff", "-f", path, "--vs", path).out)
        self.assertEqual(set(rows), {"ms"})

    def test_an_ordinary_user_s_cannot_be_compared_with_root_s(self) -> None:
        refused = self.attempt("diff", "-f", FIXTURES / "x86_64/fp.data", "--vs", FIXTURES / "waiting-1/sampled.data")
        self.assert_refused(refused, "no event is on both sides.*record both as one user")

    def test_what_wall_cannot_show(self) -> None:
        words = ("--wall", "-f", "-i", FIXTURES / "waiting-1" / "sampled.data")
        self.assert_refused(self.attempt("export", *words, "--format", "jsonl", "-e", "offcpu-time"), "only wall-clock")
        self.assert_refused(self.attempt("report", *words, "--show-cpu-utilization"), "neither")
        self.assertEqual(self.wick("report", *words).err, "")
        seen = self.wick("report", *words[:-1], FIXTURES / "waiting-1" / "seen.data")
        self.assertIn("in system calls, is missing", seen.err)

    def test_merging_an_ordinary_user_s_with_root_s(self) -> None:
        inputs = [("-i", FIXTURES / "waiting-1" / f"{name}.data") for name in ("sampled", "seen")]
        apart = sum(sum(totals(self.wick("report", "-f", *one).out).values()) for one in inputs)
        merged = totals(self.wick("report", "-f", "--wall", *inputs[0], *inputs[1]).out)
        self.assertEqual(merged, {"wall-clock": apart})

    def write_packed(self, entries: int, times: Sequence[int] = (99,)) -> None:
        """As perf's BPF program writes them."""
        fields = Field.IP | Field.TID | Field.TIME | Field.PERIOD | Field.RAW
        writer = Writer(Form(), event := Event(fields, config=BPF_OUTPUT))
        attr = writer.attr(event)
        named = writer.pack("I", 1) + writer.counted(b"offcpu-time") + writer.words(*event.ids)
        writer.features[EVENT_DESC] = writer.pack("II", 1, len(attr)) + attr + named
        writer.name(7, "sleeper")
        raw = writer.pack("II", 7, 7) + writer.words(5000, entries, USER_CONTEXT, 0x1234, 0x5678, 0) + bytes(4)
        for moment in times:
            body = writer.words(0, 0, moment, 0) + writer.pack("I", len(raw)) + raw
            writer.records.append(writer.framed(perfdata.SAMPLE, perfdata.IN_USER, body))
        (self.folder / "perf.data").write_bytes(bytes(writer))

    def test_perf_s_packed_waits(self) -> None:
        self.write_packed(3)
        (sample,) = read_samples(self)
        self.assertEqual(sample[:5], ("sleeper", 7, 7, 5000, "offcpu-time"))
        self.assertEqual([frame.address for frame in sample.frames], [0x1234, 0x5678])
        self.assertEqual(read_samples(self, reader=new_perf()), [sample])

    def test_report_has_the_chains_of_packed_waits(self) -> None:
        self.write_packed(3)
        report = self.wick("report", "-q", "--no-children", "-g", "folded,0,caller,period", "-s", "comm").out
        self.assertRegex(report, r"5000 0x0*5678;0x0*1234")
        self.assertIn("Children", self.wick("report").out)

    def test_packed_waits_are_not_said_to_lack_chains(self) -> None:
        self.write_packed(3)
        merged = self.wick("report", "-f", "-i", "perf.data", "-i", FIXTURES / "waiting-1" / "sampled.data")
        self.assertNotIn("no call chains", merged.err)

    def test_the_library_knows_perf_s_waits(self) -> None:
        self.write_packed(3, [SECOND, UNTIMED])
        dump = test_library.Dump(self, "perf.data")
        self.assertEqual(dump.rest["event"], [["offcpu-time", "1"]])
        self.assertEqual([sample.time for sample in dump.samples], [SECOND, 0])

    def test_perf_s_sums_of_waits_do_not_stretch_the_time(self) -> None:
        self.write_packed(3, [SECOND, 2 * SECOND, UNTIMED, UNTIMED + 1])
        self.assertRegex(self.attempt("doctor", "perf.data").out, r"Duration +1\.000 s")
        export = lambda name: self.wick("export", "--format", name)
        self.assertEqual(exports.message(gzip.decompress(export("pprof").data))[10], [SECOND])
        firefox = export("firefox")
        self.assertIn("laid end to end after the last sample", firefox.err)
        deltas = exports.parse(firefox.data)["threads"][0]["samples"]["timeDeltas"]
        self.assertEqual([delta * 10**6 for delta in deltas], [0, SECOND, 5000, 5000])
        self.assertEqual(max(span.end for span in exports.spans(export("trace").data)), 2 * SECOND + 10000)
        times = [line["time"] for line in exports.objects(export("jsonl").data)]
        self.assertEqual(times, [SECOND, 2 * SECOND, None, None])
        for name in exports.READERS:
            self.assertEqual(exports.stacks_in(name, export(name).data).total(), 4 * 5000, name)

    def test_a_packed_chain_beyond_its_field(self) -> None:
        self.write_packed(50)
        self.assert_refused(self.attempt("script"), "perf.data: it is damaged")
