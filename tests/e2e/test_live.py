"""`--call-graph live` finds whole stacks in code without frame pointers."""

import os
import shutil
import signal

from harness import PERFWICK, Word
from programs import ENDLESS, FRAME_POINTERS, build, need_sampling, need_x86
from running import RunningWorkloads, let_run
from samples import Sample, assert_path, inside, read_samples

NO_UNWIND_TABLES = ("-fno-asynchronous-unwind-tables", "-fno-unwind-tables")


class Live(RunningWorkloads):
    def record(self, *command: Word, method: str = "live") -> list[Sample]:
        self.notices = self.wick("record", "--call-graph", method, "-F", 999, "--", *command).err
        return read_samples(self)

    def test_callback_from_libc(self) -> None:
        samples = self.record(build("stacks.c"), "callback")
        assert_path(self, samples, "_start", "main", "scene_callback", "compare", "leaf")

    def test_signal_handler(self) -> None:
        samples = self.record(build("stacks.c"), "signal")
        assert_path(self, samples, "_start", "main", "scene_signal", "handler", "leaf")

    def test_threads_end_in_libc(self) -> None:
        samples = self.record(build("threads.c"), 100)
        for function in ("run_left", "run_right"):
            assert_path(self, samples, function)
            for sample in inside(samples, function):
                callers = sample.frames[sample.functions.index(function) + 1 :]
                self.assertEqual(["libc" in frame.binary for frame in callers], [True, True])

    def test_the_making_of_threads(self) -> None:
        need_sampling("kernel")
        need_x86()
        words = ("-e", "task:task_newtask", "--call-graph", "live", "--", build("threads.c"), 1)
        result = self.attempt("record", *words)
        if result.status:
            self.skipTest(f"that tracepoint cannot be recorded: {result.err}")
        self.assertEqual([sample.passes_through("_start", "main") for sample in read_samples(self)], [True] * 2)

    def test_a_coroutine_of_the_c_library(self) -> None:
        need_x86()
        words = ("-e", "page-faults:u", "-c", 1, "--call-graph", "live,8192", "--", build("coroutine.c"))
        self.assertNotIn("end early", self.wick("record", *words).err)
        samples = inside(read_samples(self), "touch")
        self.assertEqual([(len(s.frames), *s.functions[:2]) for s in samples], [(3, "touch", "coroutine")] * 100)

    def test_fork_and_exec(self) -> None:
        samples = self.record(build("stacks.c"), "fork", build("shares.c"), 100)
        assert_path(self, samples, "main", "scene_fork", "leaf")
        assert_path(self, samples, "main", "work", "heavy")
        before, after = inside(samples, "leaf")[0], inside(samples, "heavy")[0]
        self.assertEqual((before.comm, after.comm, before.pid), ("stacks", "shares", after.pid))

    def test_libraries_that_take_turns_at_one_address(self) -> None:
        first, second = (
            build("plugin.c", "-shared", "-fPIC", f"-Dplugin_work={name}") for name in ("one", "two")
        )
        samples = self.record(build("stacks.c"), "dlopen", first, second)
        for name in ("one", "two"):
            assert_path(self, samples, "main", "scene_dlopen", "plugin_entry", name)

    def test_vdso(self) -> None:
        samples = self.record(build("stacks.c"), "vdso")
        in_vdso = [sample for sample in samples if sample.frames[0].binary == "[vdso]"]
        self.assertGreater(len(in_vdso), 3)
        self.assertEqual([s.functions for s in in_vdso if not s.passes_through("main", "scene_vdso")], [])

    def test_system_call(self) -> None:
        need_sampling("kernel")
        samples = self.record(build("stacks.c"), "kernel")
        in_kernel = [sample for sample in samples if sample.frames[0].binary == "[kernel.kallsyms]"]
        assert_path(self, in_kernel, "main", "scene_kernel")

    def test_ways_to_link(self) -> None:
        for flags in (("-static",), ("-no-pie",), ("-O0",), NO_UNWIND_TABLES):
            with self.subTest(flags):
                assert_path(self, self.record(build("shares.c", *flags), 100), "main", "work", "heavy")

    def test_more_frames_than_the_kernel_would_give(self) -> None:
        samples = self.record(build("stacks.c"), "deep", 300, 16)
        assert_path(self, samples, "main", *["descend"] * 300, "leaf")

    def test_frame_pointers_go_on_where_the_copy_ends(self) -> None:
        samples = self.record(build("stacks.c", *FRAME_POINTERS), "deep", 20, 1000, method="live,4096")
        assert_path(self, samples, "main", "scene_deep", *["descend"] * 20, "leaf")
        self.assertEqual(max(sample.functions.count("descend") for sample in samples), 20)

    def test_cut_stacks_are_told(self) -> None:
        samples = self.record(build("shares.c"), 100, method="live,8")
        self.assertEqual(inside(inside(samples, "heavy"), "main"), [])
        self.assertRegex(self.notices, r"% of the stacks are cut short.*live,65528")

    def test_stacks_that_outgrow_their_record_are_told(self) -> None:
        words = ("record", "-e", "cpu-clock:u", "-F", 200, "--call-graph", "live,65528", "--buildid-offset")
        result = self.wick(*words, "--", build("stacks.c"), "long", 2500)
        self.assertRegex(result.err, r"\d+ stacks lost their outermost part")

    def test_the_largest_copy_is_not_recommended_to_who_has_it(self) -> None:
        self.record(build("stacks.c"), "deep", 40, 4096, method="dwarf,65528")
        self.assertRegex(self.wick("script").err, r"are cut short.*cannot be larger")

    def test_binary_deleted_before_attaching(self) -> None:
        program = shutil.copy(build("shares.c"), self.folder)
        pid = self.begin(program).pid
        os.unlink(program)
        self.watch([pid], "-p", pid, "--call-graph", "live", "-F", 999)
        assert_path(self, read_samples(self), "_start", "main", "work", "heavy")

    def test_binary_deleted_as_it_starts(self) -> None:
        shutil.copy(build("shares.c"), self.folder)
        # The program lives until the recorder has seen its mappings, which it has once the file grows.
        script = """sh -c 'echo $$ >pid; exec ./shares $0' $0 | {
            read begun; rm shares; size=$(wc -c <perf.data)
            while [ $(wc -c <perf.data) -lt $((size + 50000)) ]; do sleep 0.1; done; echo enough; }"""
        recorder = self.start(PERFWICK, "record", "--call-graph", "live", "--", "sh", "-c", script, ENDLESS)
        recorder.wait_for("enough")
        let_run(int((self.folder / "pid").read_text()))  # the file also grows by records that are no samples
        os.killpg(recorder.pid, signal.SIGINT)
        recorder.finish()
        assert_path(self, read_samples(self), "_start", "main", "work", "heavy")

    def test_samples_are_small(self) -> None:
        self.wick("record", "--call-graph", "live", "-z", "--", build("shares.c"), 400)
        self.assertLess((self.folder / "perf.data").stat().st_size, 40 * len(read_samples(self)))
