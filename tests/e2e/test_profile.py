"""`profile` takes a program to its hottest functions and a flame graph in one step."""

import os
import re
import shutil
import signal
import sys
from pathlib import Path

from harness import PERFWICK, Job, Result, Word, tool
from page_data import columns, json_column
from programs import ENDLESS, SOURCES, build, need_sampling
from running import RunningWorkloads, let_run
from samples import assert_path, inside, read_samples
from terminal import Terminal


def table(result: Result) -> dict[str, tuple[float, float]]:
    """Gives each function's own and total share."""
    rows = re.findall(r"^ +([\d.]+)% +([\d.]+)%  (.*?)  +\S+$", result.err, re.MULTILINE)
    return {name: (float(own), float(total)) for own, total, name in rows}


class Profile(RunningWorkloads):
    def assert_summary(self, result: Result, stem: str = "perf") -> None:
        """The result is that of profiling workloads/shares.c."""
        rows = table(result)
        self.assertEqual(list(rows)[:2], ["heavy", "light"], result.err)
        self.assertAlmostEqual(rows["heavy"][1], 75, delta=15)
        self.assertAlmostEqual(rows["light"][1], 25, delta=15)
        self.assertRegex(result.err, r"Health: +\d?\d samples lost, (9\d|100)\.\d% of stacks whole")
        self.assertIn(f"Recording:   {stem}.data\nFlame graph: {stem}.html\n", result.err)
        self.assertIn(b'"heavy"', columns(self.folder / f"{stem}.html")["graph"])
        assert_path(self, read_samples(self, "-i", f"{stem}.data"), "_start", "main", "work", "heavy")

    def test_the_output_is_the_commands_alone(self) -> None:
        result = self.wick("profile", "--", "sh", "-c", '"$0" 50; echo own', build("shares.c"))
        self.assertEqual(result.out, "begun\nown\n")
        self.assertIn("heavy", table(result))

    def test_a_recording_that_loses_its_name(self) -> None:
        result = self.wick("profile", "--no-inherit", "--", "sh", "-c", 'until test -e perf.data; do :; done; "$0" record -q -- true; exec "$1" 200', PERFWICK, build("shares.c"))
        self.assertEqual(list(table(result))[:2], ["heavy", "light"])
        self.assertIn("this one is now perf.data.old", result.err)
        for command in (["profile"], ["record", "--embed-symbols"]):
            result = self.attempt(*command, "-o", "gone", "--", "sh", "-c", "until rm gone 2>&-; do :; done")
            self.assertEqual((result.status, "gone was moved or removed" in result.err), (1, True))

    def test_command(self) -> None:
        self.assert_summary(self.wick("profile", "--", build("shares.c"), 200))
        self.assertEqual(self.files(), ["perf.data", "perf.html"])

    def test_options(self) -> None:
        words: list[Word] = ["-o", "run.data", "-e", "task-clock:u", "-F", 1000, "--call-graph", "live,16384"]
        self.assert_summary(self.wick("profile", *words, build("shares.c"), 200), "run")
        samples = read_samples(self, "-i", "run.data")
        self.assertEqual({(sample.event, sample.period) for sample in samples}, {("task-clock:u", 1_000_000)})

    def test_process_until_ctrl_c(self) -> None:
        target = self.begin(build("shares.c"))
        profiler = self.start(PERFWICK, "profile", "-p", target.pid)
        profiler.wait_for("press Ctrl-C")
        let_run(target.pid)
        os.killpg(profiler.pid, signal.SIGINT)
        self.assert_summary(profiler.finish())
        self.assertIsNone(target.process.poll())

    def test_command_until_ctrl_c(self) -> None:
        profiler = self.start(
            PERFWICK, "profile", "--", "sh", "-c", 'echo $$; exec "$0" $1', build("shares.c"), ENDLESS
        )
        profiler.wait_for("begun")
        let_run(int(profiler.printed()[0].split()[0]))
        os.killpg(profiler.pid, signal.SIGINT)
        result = profiler.finish()
        self.assertEqual(result.status, -signal.SIGINT)
        self.assert_summary(result)

    def profile_shell(self, traps: str, waiting: str = "read word <gate") -> Job:
        """Returns once a shell with these traps has run shares.c, and goes on to wait."""
        (self.folder / "gate").unlink(missing_ok=True)
        os.mkfifo(self.folder / "gate")
        script = f'{traps}; "$0" 200; echo ready; {waiting}'
        profiler = self.start(PERFWICK, "profile", "--", "sh", "-c", script, build("shares.c"))
        profiler.wait_for("ready")
        return profiler

    def test_ctrl_c_on_a_command_that_is_slow_to_end(self) -> None:
        profiler = self.profile_shell('trap "" INT TERM')
        os.killpg(profiler.pid, signal.SIGINT)
        profiler.wait_for("the recording is complete, even if you interrupt this; waiting for sh (pid ")
        (self.folder / "gate").write_text("\n")
        self.assert_summary(profiler.finish())

    def interrupt_at_terminal(self, handler: str, *wrapper: Word) -> Terminal:
        os.mkfifo(self.folder / "gate")
        script = f'trap "{handler}" INT; "$0" 50; echo ready; while :; do sleep 0.01; done'
        terminal = Terminal(self, 160, 60)
        terminal.run("profile", "--", *wrapper, "sh", "-c", script, build("shares.c"))
        terminal.expect("^ready")
        terminal.press("C-c")
        return terminal

    def test_ctrl_c_at_a_terminal_lets_the_command_save_its_work(self) -> None:
        terminal = self.interrupt_at_terminal("read word <gate; echo saved; exit")
        terminal.expect("Ctrl-C again sends it SIGTERM")
        (self.folder / "gate").write_text("\n")
        terminal.expect("^saved", "^Flame graph:")

    def test_a_second_ctrl_c_ends_the_command_and_keeps_the_summary(self) -> None:
        terminal = self.interrupt_at_terminal(":")
        terminal.expect("Ctrl-C again sends it SIGTERM")
        terminal.press("C-c")
        terminal.expect("heavy", "^Flame graph:")

    def test_ctrl_c_ends_a_command_that_it_does_not_reach(self) -> None:
        self.interrupt_at_terminal(":", tool("timeout"), 600).expect("^Flame graph:", absent="Ctrl-C again")

    def test_a_command_that_ends_itself_on_ctrl_c_has_not_failed(self) -> None:
        profiler = self.profile_shell('trap "exit 130" INT; trap "" TERM')
        os.killpg(profiler.pid, signal.SIGINT)
        result = profiler.finish()
        self.assert_summary(result)
        self.assertNotIn("failed", result.err)

    def end_twice(self, pause: float) -> Result:
        """The command sends the second signal, when perfwick has completed the recording and tells it to end."""
        profiler = self.profile_shell(f'trap "sleep {pause}; kill $PPID; exit" TERM', "while :; do sleep 0.01; done")
        os.kill(profiler.pid, signal.SIGTERM)
        return profiler.finish()

    def test_a_signal_that_comes_twice_as_from_timeout(self) -> None:
        self.assertIn("Flame graph:", self.end_twice(0).err)
        self.assertNotIn("Flame graph:", self.end_twice(1).err)

    def test_failing_command(self) -> None:
        result = self.attempt("profile", "--", "sh", "-c", '"$0" 200; exit 3', build("shares.c"))
        self.assertEqual(result.status, 3)
        self.assert_summary(result)
        self.assertTrue(result.err.endswith("perfwick: sh failed, with status 3\n"), result.err)

    def test_a_crash_is_the_command_s(self) -> None:
        for command in ("profile", "record"):
            result = self.attempt(command, "--", "sh", "-c", "ulimit -c 0; kill -SEGV $$")
            self.assertEqual(result.status, -signal.SIGSEGV)
            self.assertIn("perfwick: sh: Segmentation fault\n", result.err)

    def test_a_program_that_mostly_waits(self) -> None:
        words = ("--", "sh", "-c", '"$0" 20; sleep 0.5', build("shares.c"))
        self.assertRegex(self.wick("profile", *words).err, r"Not shown: +\d+% of its [\d.]+ s .*--off-cpu")
        self.assertNotIn("off the CPU", self.wick("profile", "--off-cpu", *words).err)

    def test_time_in_the_kernel(self) -> None:
        script = "import os\nwhile os.times().system < 0.2: os.urandom(1 << 20)"
        told = self.wick("profile", "-e", "cpu-clock:u", "--", sys.executable, "-c", script).err
        self.assertRegex(told, r"Not shown: +0\.\d\d s in the kernel")
        health = json_column(self.folder / "perf.html", "health")
        self.assertRegex(str(health["faults"]), r"not shown: 0\.\d\d s in the kernel")
        self.assertIn("only user space was sampled", str(health["remarks"]))
        self.assertIn("only user space was sampled", self.attempt("doctor", "perf.data").out)
        need_sampling("kernel")
        self.wick("profile", "-e", "cpu-clock", "--", sys.executable, "-c", script)
        self.assertNotIn("only user space", self.attempt("doctor", "perf.data").out)

    def test_the_shares_of_several_commands(self) -> None:
        shutil.copy(build("lambdas.cc"), self.folder / "long")
        shutil.copy(build("lambdas.cc"), self.folder / "short")
        told = self.wick("profile", "-N", "sh", "-c", "./short 100; ./long 300").err
        self.assertRegex(told, r"\nThreads: +(6[5-9]|7\d|8[0-5])% long, (1[5-9]|2\d|3[0-5])% short")
        self.assertNotIn("Threads:", self.wick("profile", "-N", "./long", 100).err)

    def test_a_wait_is_that_of_the_inlined_function(self) -> None:
        told = self.wick("profile", "-N", "--off-cpu", build("inlined_waits.c")).err
        self.assertEqual(re.findall(r"blocked +(\w+_wait) in \w*poll", told), ["long_wait", "short_wait"], told)

    def test_a_wait_whose_caller_is_cut_off_has_its_own_row(self) -> None:
        need_sampling("kernel")
        told = self.wick("profile", "-N", "--off-cpu", "--call-graph", "dwarf", build("deep_wait.c")).err
        self.assertEqual(re.findall(r"blocked +(.*)rest in \w*poll", told), ["caller unknown: "], told)

    def test_a_long_wait_below_an_untouched_buffer_has_its_callers(self) -> None:
        need_sampling("kernel")
        program = build("odd_stacks.c", "-fno-stack-clash-protection")
        for method in ("live", "dwarf,49152"):
            script = 'sleep 2 | "$0" gap; true'
            self.wick("profile", "-N", "--off-cpu", "--call-graph", method, "sh", "-c", script, program)
            waits = [s for s in inside(read_samples(self), "hold_buffer") if "getchar" in "".join(s.functions) or "read" in "".join(s.functions)]
            self.assertGreater(len(inside(waits, "main")), len(waits) * 0.7, method)

    def test_a_wait_for_a_futex_is_named_by_what_it_is_for(self) -> None:
        told = self.attempt("profile", "-N", "--off-cpu", "--", tool("timeout"), 1, build("stuck.c"))
        self.assertRegex(told.err, r"blocked +want_lock in \w*pthread_mutex_lock")

    def test_a_program_without_debug_information_is_told_of(self) -> None:
        advice = "Not shown:   the lines and inlined functions of shares; build it with -g\n"
        self.assertIn(advice, self.wick("profile", "-N", build("shares.c", "-g0"), 100).err)
        self.assertNotIn("build it with", self.wick("profile", "-N", build("shares.c"), 100).err)

    def test_a_sixth_in_the_kernel_is_told_too(self) -> None:
        script = """import os
while os.times().system < 0.2: os.urandom(1 << 20)
while os.times().user < 5 * os.times().system: sum(range(100000))"""
        told = self.wick("profile", "-e", "cpu-clock:u", "--", sys.executable, "-c", script).err
        self.assertRegex(told, r"in the kernel, which is 1\d% of its CPU time")

    def test_time_in_the_kernel_of_a_running_process(self) -> None:
        job = self.start(sys.executable, "-c", "import os\nprint('begun', flush=True)\nwhile True: os.urandom(1 << 12)")
        job.wait_for("begun")
        ticks = f"$(cut -d' ' -f15 /proc/{job.pid}/stat)"
        wait = f"end=$(({ticks} + 30)); while [ {ticks} -lt $end ]; do sleep 0.05; done"
        for flag in ("-p", "-t"):
            told = self.wick("profile", "-e", "cpu-clock:u", flag, job.pid, "--", "sh", "-c", wait).err
            self.assertRegex(told, r"Not shown: +\d\.\d\d s in the kernel")

    def test_a_command_that_dies_with_the_terminal_raw(self) -> None:
        terminal = Terminal(self)
        terminal.run("profile", "--", "sh", "-c", '"$0" 20; stty raw; kill $$', build("shares.c"))
        terminal.expect(r"(?m)^Recording: +perf.data$")

    def test_children_that_outlive_the_command(self) -> None:
        os.mkfifo(self.folder / "gate")
        told = self.wick("profile", "--", "sh", "-c", '"$0" 20; read word <gate &', build("shares.c")).err
        (self.folder / "gate").write_text("\n")
        self.assertIn("the rest of 1 thread that outlived the command", told)

    def test_functions_of_one_name_are_told_of(self) -> None:
        self.call(tool("objcopy"), "-L", "light", "--redefine-sym=light=heavy", build("shares.c"), "twins")
        self.assertIn("heavy is the sum of several functions", self.wick("profile", "-N", "./twins", 200).err)
        self.assertNotIn("several functions", self.wick("profile", "-N", build("shares.c"), 200).err)

    def test_inlined_code_is_named_with_its_host(self) -> None:
        result = self.wick("profile", "-N", build("shares.c"), 400)
        shares = re.findall(r"([\d.]+)%  (\w+ in \w+)\n", result.err.partition("Inlined")[2])
        self.assertEqual([name for _, name in shares[:2]], ["spin in heavy", "spin in light"], result.err)
        for (share, _), host in zip(shares, ("heavy", "light")):
            self.assertAlmostEqual(float(share), table(result)[host][0], delta=3)
        self.assertNotIn("Inlined", self.wick("profile", "-N", build("texts.cc"), 200).err)

    def test_a_lambda_within_the_library_is_the_program_s(self) -> None:
        told = self.wick("profile", "-N", build("handed_lambdas.cc", "-pthread")).err
        rows = re.findall(r"\d\d\.\d%  operator\(\) at handed_lambdas.cc:(\d+) in .*(_M_invoke|_M_run)", told)
        self.assertEqual({host: int(line) > 21 for line, host in rows}, {"_M_invoke": False, "_M_run": True}, told)
        self.assertNotIn("the system's code", told)

    def test_inlined_algorithms_and_lambdas_count_for_their_user(self) -> None:
        told = self.wick("profile", "-N", build("lambdas.cc"), 200).err
        self.assertRegex(told, r"that it is in\n +([6-9]\d|100)\.\d%  tally in main\n")

    def test_time_in_a_library_is_laid_to_its_caller(self) -> None:
        told = self.wick("profile", "--", build("spoilt.c", "-DSTEPS=1"), 200).err
        self.assertRegex(told, r"In the system's code, reached from\n +([5-9]\d|100)\.\d%  mix\n")

    def test_also_where_the_library_is_linked_in(self) -> None:
        told = self.wick("profile", "-N", "-e", "cpu-clock:u", build("sorts.cc", "-static"), 400).err
        self.assertRegex(told, r"reached from\n +[\d.]+%  by_(name|last)")

    def test_an_inlined_caller_is_named_with_its_host(self) -> None:
        told = self.wick("profile", "--", build("texts.cc", "-DCOPYING=INLINED"), 200).err
        self.assertRegex(told, r"reached from\n +[\d.]+%  copy_texts\b.* in main\n")

    def test_a_comparison_counts_for_the_function_that_sorts(self) -> None:
        told = self.wick("profile", "-N", "-e", "cpu-clock:u", build("sorts.cc"), 300).err
        callers = re.findall(r"%  (\w+)", told.partition("reached from")[2])
        self.assertEqual(set(callers) - {"main"}, {"by_name", "by_last"}, told)

    def test_the_library_s_functions_without_their_scopes(self) -> None:
        self.call(tool("clang++"), "-O2", "-gline-tables-only", SOURCES / "sorts.cc", "-o", "sorts")
        told = self.wick("profile", "-N", "-e", "cpu-clock:u", "./sorts", 300).err
        self.assertNotIn("operator() in", told)
        callers = re.findall(r"%  (\w+)", told.partition("reached from")[2])
        self.assertEqual(set(callers) - {"main"}, {"by_name", "by_last"}, told)

    def test_the_standard_library_is_no_caller(self) -> None:
        told = self.wick("profile", "--", build("texts.cc"), 200).err
        self.assertRegex(told, r"reached from\n +[\d.]+%  copy_texts\b")

    def test_an_event_that_fires_in_one_place_gets_its_callers(self) -> None:
        told = self.wick("profile", "-e", "page-faults:u", "-c", 8, "--call-graph", "live,2048", build("fillers.c")).err
        shares = re.findall(r"([\d.]+)%  (\w+)\n", told.partition("Reached from")[2])
        self.assertEqual([name for _, name in shares[:2]], ["fill_much", "fill_little"], told)
        self.assertAlmostEqual(float(shares[0][0]) / float(shares[1][0]), 3, delta=0.5)

    def test_a_second_run_keeps_the_first(self) -> None:
        for _ in range(2):
            self.wick("profile", "--", build("shares.c"), 20)
        self.assertEqual(self.files(), ["perf.data", "perf.data.old", "perf.html", "perf.html.old"])

    def test_compiler(self) -> None:
        script = 'for turn in 1 2 3; do "$0" -O2 -D_GNU_SOURCE -c "$1"; done'
        result = self.wick("profile", "--", "sh", "-c", script, tool("cc"), SOURCES / "stacks.c")
        self.assertRegex(result.err, r"(9\d|100)\.\d% of stacks whole")
        samples = read_samples(self)
        self.assertGreater(len(inside(samples, "main")), len(samples) / 3)

    def test_python(self) -> None:
        script = "import json, time\nwhile time.process_time() < 0.4: json.loads(json.dumps([[0.5]] * 999))"
        result = self.wick("profile", "--", sys.executable, "-c", script)
        self.assertRegex(result.err, r"(9\d|100)\.\d% of stacks whole")
        samples = read_samples(self)
        self.assertGreater(len(inside(samples, "Py_RunMain")), 0.7 * len(samples))
        for told in (result.err, self.attempt("doctor", "perf.data").out):
            self.assertRegex(told, r"Python's\s+interpreter")

    def test_templates(self) -> None:
        rows = table(self.wick("profile", "--", build("templates.cc"), 100))
        self.assertIn("shapes::Polygon<long, 3>::operator()(long) const", next(iter(rows)))

    def test_a_name_that_does_not_fit_loses_its_arguments(self) -> None:
        long_names = build("templates.cc", "-DPolygon=" + "Polygon" * 5, "-Dshapes=" + "shapes" * 2)
        rows = table(self.wick("profile", "--", long_names, 100))
        self.assertEqual(next(iter(rows)), f"{'shapes' * 2}::{'Polygon' * 5}::operator()")

    def test_such_names_still_differ(self) -> None:
        long_names = build("templates.cc", "-DPolygon=" + "Polygon" * 4, "-Dshapes=" + "shapes" * 2, "-DTWINS")
        rows = list(table(self.wick("profile", "--", long_names, 100)))[:2]
        self.assertEqual(sorted(re.search(r"<\.\.(\d)>$", row)[1] for row in rows), ["3", "4"], rows)

    def test_a_long_name_of_generated_code_is_not_taken_for_c_plus_plus(self) -> None:
        if os.uname().machine != "x86_64":
            self.skipTest("the workload generates x86-64 code")
        name = "JS:*<anonymous> " + "/folder" * 20 + "/app.js:1:1"
        result = self.wick("profile", "--", sys.executable, SOURCES / "generated.py", name)
        (self.folder / "listing").readlink().unlink()
        self.assertRegex(result.err, r"%  JS:\*<anonymous> app.js:1:1 +\[JIT\]")
        self.assertNotIn("the system's code", result.err)

    def test_health_of_other_call_graphs(self) -> None:
        self.assert_summary(self.wick("profile", "--call-graph", "dwarf", "--", build("shares.c"), 200))
        result = self.wick("profile", "--call-graph", "fp", "--", build("shares.c"), 50)
        self.assertIn("frame pointers not checked", result.err)

    def test_a_clock_s_period_has_a_floor(self) -> None:
        for event in (["-e", "task-clock:u"], ["-e", "cpu-clock:u"]):
            result = self.wick("profile", *event, "-c", 1000, "--call-graph", "fp", build("shares.c"), 10)
            self.assertIn("sampling every 10000 ns", result.err)
            self.assertEqual({sample.period for sample in read_samples(self)}, {10000})

    def test_process_in_another_mount_namespace(self) -> None:
        (self.folder / "inside").mkdir()
        unshare = ["unshare", "--map-root-user", "--mount"]
        if self.start(*unshare, "mount", "-t", "tmpfs", "x", "inside").finish().status:
            self.skipTest("mount namespaces are not allowed here")
        hide = 'mount -t tmpfs x inside && cp "$0" inside/shares && exec inside/shares "$@"'
        target = self.begin(*unshare, "sh", "-c", hide, build("shares.c"))
        result = self.wick("profile", "-p", target.pid, "--", "sleep", 0.5)
        self.assertIn("heavy", table(result), result.err)

    def test_no_samples_leave_no_stale_page(self) -> None:
        (self.folder / "perf.html").write_text("an earlier run")
        self.wick("profile", "-e", "cpu-clock:u", "-F", 1, "--", "true")
        self.assertEqual(self.files(), ["perf.data", "perf.html.old"])

    def test_no_samples(self) -> None:
        result = self.wick("profile", "-e", "cpu-clock:u", "-F", 1, "--", "true")
        self.assertIn("no samples", result.err)
        self.assertEqual(self.files(), ["perf.data"])

    def test_no_samples_of_time_in_the_kernel(self) -> None:
        words = ("dd", "if=/dev/urandom", "of=/dev/null", "bs=32M", "count=16")
        result = self.wick("profile", "-e", "cpu-clock:u", "-c", 10**10, "--", *words)
        self.assertIn("its time was spent in the kernel", result.err)

    def test_no_samples_of_another_event(self) -> None:
        for event, cause in (("context-switches:u", "only in the kernel"), ("page-faults:u", "too seldom")):
            self.assertIn(cause, self.wick("profile", "-e", event, "-c", 10**6, "--", "true").err)
        self.assertIn("never happened", self.wick("profile", "-e", "emulation-faults:u", "-c", 1, "--", "true").err)

    def test_the_program_is_not_written_over(self) -> None:
        program = Path(shutil.copy(build("shares.c"), self.folder))
        for command in ("profile", "record"):
            self.assert_refused(self.attempt(command, "-o", "shares", "--", program, 1), "shares is the program")
        self.assertEqual(self.files(), ["shares"])

    def test_misuse(self) -> None:
        for command in ("profile", "record", "stat"):
            self.assert_refused(self.attempt(command, "-p", os.getpid(), 456), "456 is no command; put commas")
        self.assert_refused(self.attempt("profile"), "nothing to profile")
        for output in ("-", "graph.html", "graph.svg", "/dev/null"):
            self.assert_refused(self.attempt("profile", "-o", output, "--", "true"), "-o names the recording")
        self.assertEqual(self.files(), [])
