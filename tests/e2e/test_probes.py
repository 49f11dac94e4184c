"""User functions by name. The workload calls tick once, twice in a thread, 4 in a child, 8 after exec."""

import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path

from harness import PERFWICK, tool, wait_until
from programs import SamplingCase, build

DEFINITIONS = Path("/sys/kernel/tracing/uprobe_events")


class Probes(SamplingCase):
    def setUp(self):
        if not os.access(DEFINITIONS, os.W_OK):
            self.skipTest("needs root, tracefs and a kernel with uprobes")
        super().setUp()
        self.program = build("probed.cc")

    def hits(self, events, *words, **options):
        self.wick("record", "-e", events, *(words or [self.program]), **options)
        return self.recorded()

    def recorded(self):
        return Counter(line.strip()[:-1] for line in self.wick("script", "-F", "event").out.splitlines())

    def test_the_buffers_are_large_enough_for_a_burst(self):
        def buffer_size(event):
            maps = self.wick("record", "-e", event, "--call-graph", "live", "sh", "-c", "cat /proc/$PPID/maps").out
            start, end = next(line for line in maps.splitlines() if "[perf_event]" in line).split()[0].split("-")
            return int(end, 16) - int(start, 16)

        if (os.cpu_count() or 1) > 8:
            self.skipTest("so many CPUs leave no room for larger buffers")
        self.assertGreater(buffer_size("uprobe:libc:malloc"), 1.9 * buffer_size("cpu-clock"))

    def test_threads_and_children_run_and_are_counted(self):
        self.assertEqual(self.hits("uprobe:tick,uretprobe:tock"), {"uprobe:tick": 15, "uretprobe:tock": 3})
        lines = self.wick("script", "-F", "event,ip,sym").out.splitlines()
        self.assertEqual({line.split()[-1] for line in lines}, {"tick", "main"})
        self.assertEqual(self.hits("uprobe:tick", "-i", self.program), {"uprobe:tick": 1})
        self.assertEqual(self.hits("{faults:u,uprobe:tick}")["uprobe:tick"], 15)

    def test_counting_again_and_again(self):
        lines = self.wick("stat", "-x,", "-r2", "-e", "uprobe:t?ck", self.program).err.splitlines()
        counts = [line.split(",")[:3:2] for line in lines]
        self.assertEqual(counts, [["15", "uprobe:tick"], ["3", "uprobe:tock"]])

    def test_globs_and_cxx_names(self):
        events = "uprobe:t?ck,uprobe:shapes::area,uprobe:shapes::twice,uretprobe:shapes::area(int, int):u"
        self.assertEqual(
            self.hits(events),
            {
                "uprobe:tick": 15,
                "uprobe:tock": 3,
                "uprobe:shapes::area(int)": 3,
                "uprobe:shapes::area(int, int)": 1,
                "uprobe:shapes::twice": 3,
                "uretprobe:shapes::area(int, int):u": 1,
            },
        )

    def test_files_and_libraries(self):
        folder = self.folder / "a b"
        folder.mkdir()
        shutil.copy(self.program, folder)
        events = ("uprobe:tock", "uprobe:getppid", "uprobe:libc:getppid", "uprobe:'a b/probed':tock")
        hits = self.hits(",".join(events), "probed", env={"PATH": f"{folder}:{os.environ['PATH']}"})
        self.assertEqual(hits, dict.fromkeys(events, 3))

    def test_the_library_is_the_one_that_the_loader_picks(self):
        (self.folder / "own.c").write_text("int getppid(void) { return 1; }\n")
        self.call(tool("cc"), "-shared", "-fPIC", "own.c", "-o", "libown.so")
        program = build("probed.cc", f"-L{self.folder}", f"-Wl,--no-as-needed,-lown,-rpath,{self.folder}")
        self.assertEqual(self.hits("uprobe:getppid,uprobe:libc:getppid", program), {"uprobe:getppid": 3})

    def test_a_dry_run_does_not_run_the_loader(self):
        (self.folder / "loader").write_text("#!/bin/sh\ntouch ran\n")
        (self.folder / "loader").chmod(0o755)
        program = build("probed.cc", f"-Wl,--dynamic-linker={self.folder}/loader")
        self.wick("record", "--dry-run", "-e", "uprobe:libc:getppid", program)
        self.assertNotIn("ran", self.files())
        self.attempt("record", "-e", "uprobe:libc:getppid", program)
        self.assertIn("ran", self.files())

    def test_a_separate_debug_file(self):
        self.call(tool("objcopy"), "--only-keep-debug", self.program, "names")
        self.call("objcopy", "--strip-all", "--add-gnu-debuglink=names", self.program, "stripped")
        self.assertEqual(self.hits("uprobe:tock", "./stripped"), {"uprobe:tock": 3})
        (self.folder / "names").unlink()
        result = self.attempt("--buildid-dir", "empty", "record", "-e", "uprobe:shapes::area", "./stripped")
        self.assertIn("the file is stripped", result.err)

    def test_a_running_process_whose_file_is_gone(self):
        copy = Path(shutil.copy(self.program, self.folder))
        job = self.start(copy, "wait", stdin=subprocess.PIPE)
        job.wait_for("ready")
        copy.unlink()
        events = "uprobe:tock,uprobe:libc:getppid"
        timer = ("sh", "-c", "echo on; exec sleep 100")
        recorder = self.start(PERFWICK, "record", "-e", events, "-p", job.pid, *timer)
        recorder.wait_for("on\n")
        job.process.stdin.write(b"\n")
        job.process.stdin.flush()
        self.assertEqual(job.finish().status, 0)
        recorder.process.terminate()
        recorder.finish()
        self.assertEqual(self.recorded(), {"uprobe:tock": 3, "uprobe:libc:getppid": 3})

    def test_no_definition_stays(self):
        words = (PERFWICK, "record", "-e", "uprobe:tick", self.program)
        killed = self.start(*words, "wait", stdin=subprocess.PIPE)
        killed.wait_for("ready")
        self.assertIn(f"perfwick_{killed.pid}/", DEFINITIONS.read_text())
        killed.close()

        def is_swept():
            job = self.start(*words)
            job.finish()
            self.assertNotIn(f"perfwick_{job.pid}/", DEFINITIONS.read_text())
            return f"perfwick_{killed.pid}/" not in DEFINITIONS.read_text()

        wait_until(is_swept, "the killed recorder's probe is removed")

    def test_mistakes(self):
        mistakes = {
            "uprobe:tikc": "did you mean 'tick'?",
            "uprobe:area": "did you mean 'shapes::area'?",
            "uprobe:libc:strlen": "strlen is an indirect function",
            "uretprobe:_start": "would crash",
            "uprobe:libnothing:f": "no library or program called libnothing",
            "uprobe:/etc/passwd:f": "not an ELF file",
            "uprobe:libc:*": "the most that can be probed",
        }
        for event, message in mistakes.items():
            result = self.attempt("record", "-e", event, self.program)
            self.assertEqual(result.status, 129)
            self.assertIn(message, result.err)
