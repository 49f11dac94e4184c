"""What the options add to a recording is true, and perf reads it too."""

import os
import platform
import re
import time
from pathlib import Path

from harness import PERFWICK, Word, new_perf, old_perf
from programs import FRAME_POINTERS, SamplingCase, build, need_sampling
from running import RunningWorkloads
from samples import assert_path, inside, read_samples

FAULTS: list[Word] = ["-e", "page-faults:u", "-c", 1, "-m", "4M"]


class Contents(RunningWorkloads):
    find_perf = staticmethod(old_perf)

    def perf(self, *words: Word) -> str:
        return self.call(self.find_perf(), *words).out

    def faults(self, *words: Word, count: int = 50) -> None:
        self.wick("record", "-N", *FAULTS, *words, "--", build("stacks.c", *FRAME_POINTERS), "faults", count)

    def lines(self, fields: str, function: str = "scene_faults") -> list[str]:
        text = self.perf("script", "-G", "-F", f"ip,sym,{fields}")
        return [line for line in text.splitlines() if function in line]

    def test_addresses_and_page_sizes(self) -> None:
        self.faults("-d", "--data-page-size", "--code-page-size", "-W")
        pages = [int(line.split()[0], 16) // os.sysconf("SC_PAGESIZE") for line in self.lines("addr")][-50:]
        self.assertEqual(len(set(pages)), 50)
        self.assertLess(max(pages) - min(pages), 10**4)
        self.assertRegex(self.lines("code_page_size")[-1], r" \d+[KM]$")

    def test_fields_around_a_stack_survive_trimming_and_unwinding(self) -> None:
        if platform.machine() != "x86_64":
            self.skipTest("the registers are x86-64's")
        for method in ("dwarf,16384", "live,4096", "live,4096 --buildid-offset"):
            with self.subTest(method):
                registers = ["-Iip", "--user-regs=ip" if "live" in method else "--user-regs"]
                self.faults("--call-graph", *method.split(), "-d", *registers, "--code-page-size", "-z")
                assert_path(self, read_samples(self), "main", "scene_faults")
                self.wick("inject", "--sample-addresses", "-i", "perf.data", "-o", "plain.data")
                fields = "ip,sym,iregs,uregs,code_page_size"
                text = self.perf("script", "-i", "plain.data", "-G", "-F", fields)
                pattern = r"(\w+) scene_faults ABI:2 +IP:0x(\w+) .* IP:0x(\w+) .*\d+[KM]$"
                found = re.findall(pattern, text, re.M)
                self.assertGreaterEqual(len(found), 50)
                for addresses in found:
                    self.assertEqual(len({address[-3:] for address in addresses}), 1, addresses)

    def test_stacks_are_trimmed_whatever_follows_them(self) -> None:
        self.faults("--call-graph", "dwarf,60000", "-d", "-I", "-e", "cs/call-graph=no/u", count=200)
        self.assertLess((self.folder / "perf.data").stat().st_size / len(self.lines("tid", "")), 30000)

    def test_each_event_has_its_own_call_graph(self) -> None:
        events = [
            "page-faults/period=1,call-graph=live,stack-size=4096/u",
            "minor-faults/period=1,call-graph=dwarf,name=copied/u",
            "page-faults/period=1,name=flat/u",
        ]
        self.wick("record", "-N", "-e", ",".join(events), "--", build("stacks.c"), "faults", 50)
        self.assertEqual(self.perf("evlist", "-v").count("STACK_USER"), 1)
        samples = inside(read_samples(self), "scene_faults")
        depths = {sample.event: "main" in sample.functions for sample in samples}
        self.assertEqual(depths, {events[0]: True, "copied": True, "flat": False})

    def test_the_clock(self) -> None:
        before = time.clock_gettime(time.CLOCK_BOOTTIME), time.strftime("%F %T")
        self.faults("-k", "boottime")
        after = time.clock_gettime(time.CLOCK_BOOTTIME), time.strftime("%F %T")
        self.assertTrue(before[0] < float(self.lines("time")[0].partition(":")[0]) < after[0])
        self.assertTrue(before[1] <= self.lines("tod")[0].strip()[:19] <= after[1])

    def test_the_cpu(self) -> None:
        cpu = max(os.sched_getaffinity(0))
        command: list[Word] = ["taskset", "-c", cpu, build("stacks.c"), "faults", 9]
        self.wick("record", "-N", *FAULTS, "--sample-cpu", "--", *command)
        self.assertEqual({line.split()[0] for line in self.lines("cpu")}, {f"[{cpu:03}]"})

    def test_samples_without_times_or_build_ids_keep_their_names(self) -> None:
        for line in ("--no-buildid-mmap", "--no-buildid-mmap -z", "-B", "--no-timestamp", "--per-thread"):
            with self.subTest(line):
                self.faults(*line.split())
                self.assertGreaterEqual(len(inside(read_samples(self), "scene_faults")), 50)
                self.assertGreaterEqual(len(self.lines("tid")), 50)

    def test_the_list_of_build_ids(self) -> None:
        def listed(*words: Word) -> set[str]:
            self.wick("record", "-e", "cpu-clock:u", "-n", *words, "--", build("shares.c"), 0)
            return {Path(line.split()[1]).name for line in self.perf("buildid-list").splitlines()}

        self.assertNotIn("shares", listed())
        self.assertFalse((self.folder / ".debug").exists())
        self.assertIn("shares", listed("--buildid-all"))
        self.assertTrue(list(self.folder.glob(".debug/**/shares")))

    def test_mappings_without_build_ids(self) -> None:
        self.faults("--no-buildid-mmap")
        text = self.perf("script", "--show-mmap-events")
        self.assertRegex(text, r"@ \w+ \w+:\w+ \d+ \d+\]: r-xp \S*/stacks\n")
        self.assertRegex(self.perf("buildid-list"), r"\w{40} \S*/stacks\n")

    def test_leader_sampling_in_a_file_and_a_pipe(self) -> None:
        for output in ("perf.data", "-"):
            words: list[Word] = ["-e", "both{page-faults,minor-faults}:Su", "-c", 10, "--per-thread"]
            result = self.wick("record", "-N", "-o", output, *words, "--", build("stacks.c"), "faults", 500)
            if output == "-":
                (self.folder / "perf.data").write_bytes(result.data)
            self.assertIn("both{page-faults,minor-faults}", self.wick("evlist", "-g").out)
            for reader in (PERFWICK, self.find_perf()):
                samples = inside(read_samples(self, reader=reader), "scene_faults")
                for name in ("page-faults", "minor-faults"):
                    self.assertAlmostEqual(sum(s.period for s in samples if name in s.event), 500, delta=20)
        self.faults("-e", "{cs:u,minor-faults:u}")
        self.assertIn("{cs:u,minor-faults:u}", self.perf("evlist", "-g"))

    def test_tracepoints_in_a_file_and_a_pipe(self) -> None:
        need_sampling("kernel")
        if not os.access("/sys/kernel/tracing/events/sched", os.R_OK):
            self.skipTest("tracefs may not be read")
        events = "sched:sched_process_exec:k,sched:sched_process_exit,cpu-clock,task:task_rename"
        for words in ([], ["-o", "-"], ["-z", "--call-graph", "live"]):
            result = self.wick("record", "-N", "-e", events, *words, "--", "/bin/sh", "-c", "exit")
            if "-" in words:
                (self.folder / "perf.data").write_bytes(result.data)
            for text in (self.perf("script"), self.wick("script").out):
                self.assertRegex(text, r"sched_process_exec\S* filename=/bin/sh (.|\n)*_exit: comm=sh ")

    def test_switches_and_counts_of_threads(self) -> None:
        self.wick("record", "-N", *FAULTS, "--switch-events", "-s", "--", "sh", "-c", "sleep 0.01; true")
        text = self.perf("script", "--show-switch-events")
        self.assertRegex(text, r"sleep .*SWITCH OUT(.|\n)*sleep .*SWITCH IN")
        self.assertRegex(self.perf("report", "--stats"), r" READ events: +[1-9]")

    def test_namespaces_and_cgroups_of_a_running_process(self) -> None:
        need_sampling("kernel")
        pid = self.begin(build("shares.c")).pid
        self.watch([pid], "-N", "-p", pid, "--namespaces", "--all-cgroups")
        text = self.perf("script", "--show-namespace-events", "-F", "tid")
        for kind in ("net", "mnt", "cgroup"):
            status = os.stat(f"/proc/{pid}/ns/{kind}")
            self.assertIn(f"/{kind}: {status.st_dev}/{status.st_ino:#x}", text)
        lines = [line.split(":", 2) for line in Path(f"/proc/{pid}/cgroup").read_text().splitlines()]
        paths = [path for _, kinds, path in lines if "perf_event" in kinds] or [lines[-1][2]]
        if os.stat("/proc/self/ns/cgroup").st_ino == 0xEFFFFFFB:  # the first namespace sees whole paths
            self.assertEqual(self.perf("report", "-q", "--sort", "cgroup").split(), ["100.00%", paths[0]])

    def test_what_is_described(self) -> None:
        pid = self.begin(build("shares.c")).pid
        for kinds, known in (("no", (False, False)), ("task", (True, False)), ("cgroup,mmap", (True, True))):
            samples = self.watch([pid], "-N", "-e", "cpu-clock:u", "-p", pid, "--synth", kinds)
            self.assertEqual((samples[0].comm == "shares", bool(inside(samples, "heavy"))), known)

    def test_a_buffer_for_each_thread(self) -> None:
        pid = self.begin(build("threads.c")).pid
        tids = [int(task.name) for task in Path(f"/proc/{pid}/task").iterdir() if task.name != str(pid)]
        samples = self.watch(tids, "-N", "-p", pid, "--per-thread", "--call-graph", "live", "-F", 999)
        for name in ("run_left", "run_right"):
            assert_path(self, samples, name)


class ContentsForNewPerf(Contents):
    find_perf = staticmethod(new_perf)


class Refusals(SamplingCase):
    def test_each_gives_its_reason(self) -> None:
        for line, cause in (
            ("-I?", "available registers: "),
            ("--user-regs=sp,nonsense", "'nonsense' is not one of"),
            ("-j any,", "'' is not one of"),
            ("-b -j any", "once"),
            ("-b -e cpu-clock", "not a hardware event"),
            ("-b --call-graph lbr", "either"),
            ("-k 2", "cannot use clock 2"),
            ("-k sundial", "'sundial'"),
            ("-D 5-3", "'5-3'"),
            ("-D 1-2,3", "'1-2,3'"),
            ("-D -2", "'-2'"),
            ("--synth all,some", "'some'"),
            ("--max-size 10", "'10'"),
            ("--max-size 99999999999999G", "not a size"),
            ("--switch-output=5x", "'5x'"),
            ("--switch-output -o -", "ordinary file"),
            ("--switch-output=1M --overwrite", "no size would be reached"),
            ("--switch-max-files 2", "needs --switch-output"),
            ("--control absent", "neither fifo"),
            ("--control fd:77", "'77'"),
            ("--threads=0-1/0", "'0-1/0'"),
            ("-u no-such-user", "no user"),
            ("--all-user --all-kernel", "exclude each other"),
            ("--user-callchains", "ask for one with -g"),
            ("--kernel-callchains --call-graph live", "give -g"),
            ("--per-thread -e cs/inherit/", "cannot inherit"),
            ("--per-thread -C 0 --dry-run", "does not go with"),
            ("--no-timestamp --call-graph live", "cannot be put in order"),
            ("--overwrite --call-graph fp,defer", "part from its sample"),
            ("--switch-output -e {cs,faults}:S", "since the one before"),
            ("--buildid-offset -B", "needs the build IDs"),
            ("--buildid-offset -e cs/call-graph=dwarf/", "full of addresses"),
            ("-e cs/stack-size=64/", "stack-size is for"),
            ("-F 999999999 --strict-freq", "allows only"),
        ):
            with self.subTest(line):
                result = self.attempt("record", *line.split(), "--", "touch", "ran")
                self.assert_refused(result, re.escape(cause))
        self.assertEqual(self.files(), [])
