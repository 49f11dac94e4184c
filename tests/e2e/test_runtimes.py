"""Real recordings of generated code: a toy whose thread names tell the truth, node and Java."""

import itertools
import os
import platform
import re
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from harness import FIXTURES, PERFWICK, Case, Word, new_perf, old_perf, tool
from programs import SamplingCase, build
from samples import Sample, assert_path, inside, read_samples

NAMES = ("one", "four", "seven")
EVENT = ("-e", "cpu-clock:u", "-F", 2000)


class ToyCase(SamplingCase):
    def setUp(self) -> None:
        super().setUp()
        if platform.machine() != "x86_64":
            self.skipTest("the toy makes x86-64 code")
        self.toy = build("toy_jit.c")

    def in_toy(self, samples: Sequence[Sample]) -> list[Sample]:
        """Those in the counting code, whose name is the thread's."""
        made = [s for s in samples if re.search(r"/jit-|/jitted-|/perf-\d", s.frames[0].binary)]
        return [sample for sample in made if sample.functions[0] != "outer"]

    def assert_true_names(self, *options: Word, reader: str | Path = PERFWICK) -> list[Sample]:
        """At the moment of reuse a name may be withheld, but it is never another."""
        samples = self.in_toy(read_samples(self, *options, reader=reader))
        named = [sample for sample in samples if sample.functions[0] != "[unknown]"]
        self.assertEqual([sample.functions[0] for sample in named], [sample.comm for sample in named])
        self.assertGreater(len(named), max(100, 0.9 * len(samples)))
        self.assertEqual({sample.comm for sample in named}, set(NAMES))
        return named

    def record_with_perf(self, perf: str, *words: Word) -> None:
        self.call(perf, "record", "-q", "-N", "--no-bpf-event", *EVENT, *words)


class Toy(ToyCase):
    def test_record_needs_no_flag_and_no_file_afterwards(self) -> None:
        for words in ("dump tidy", "dump memfd fork tidy", "map apart tidy", "map apart memfd fork tidy"):
            with self.subTest(words):
                self.wick("record", "-N", *EVENT, "--", self.toy, words)
                for pid in {sample.pid for sample in read_samples(self)}:
                    Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)
                self.assert_true_names()

    def test_profile_has_whole_stacks_and_lines(self) -> None:
        shown = self.wick("profile", "-N", "--", self.toy, "dump").err
        self.assertRegex(shown, r"seven +\[JIT\]")
        next(self.folder.glob("jit-*.dump")).write_bytes(b"the next run's")
        assert_path(self, self.assert_true_names(), "main", "enter", "outer", "seven")
        lines = self.wick("script", "-G", "-F", "ip,sym,srcline").out
        self.assertEqual(set(re.findall(r" (\w+)\n +toy.src:(\d)", lines)) - {("outer", "5")},
                         {(name, str(len(name))) for name in NAMES})

    def test_a_pipe_is_named_while_the_dump_grows(self) -> None:
        line = '"$0" record -N -e cpu-clock:u -o - -- "$1" dump | tee perf.data'
        line += ' | "$0" script -i - -F comm,ip,sym'
        printed = self.call("sh", "-c", line, PERFWICK, self.toy).out
        pairs = re.findall(r"(\w+) +\w+ (one|four|seven)\n", printed)
        self.assertGreater(len(pairs), 100)
        self.assertEqual([pair for pair in pairs if pair[0] != pair[1]], [])
        self.assert_true_names()

    def test_a_running_process(self) -> None:
        job = self.start(self.toy, "dump wait")
        job.wait_for("made")
        self.wick("record", "-N", *EVENT, "-p", job.pid, "--", build("shares.c"), 200)
        job.close()
        next(self.folder.glob("jit-*.dump")).unlink()
        self.assertEqual({sample.functions[0] for sample in self.in_toy(read_samples(self))}, {"one"})

    def test_of_the_lines_from_before_the_start_the_last_holds(self) -> None:
        job = self.start(self.toy, "map wait")
        job.wait_for("made")
        perf_map = Path(f"/tmp/perf-{job.pid}.map")
        self.addCleanup(perf_map.unlink)
        freed = perf_map.read_text().splitlines()[-1].replace("one", "freed") + "\n"
        perf_map.write_text(freed + perf_map.read_text())
        top = self.start(PERFWICK, "top", "--stdio", "-d", 0.1, "-p", job.pid)
        top.wait_for("[.] one")
        top.close()
        for meanwhile, name in (("", "one"), (freed, "[unknown]")):
            script = f'"$0" 200; printf "{meanwhile}" >>{perf_map}'
            self.wick("record", "-N", *EVENT, "-p", job.pid, "--", "sh", "-c", script, build("shares.c"))
            self.assertEqual({sample.functions[0] for sample in self.in_toy(read_samples(self))}, {name})

    def test_v8_s_later_lines_hold_from_when_they_were_written(self) -> None:
        job = self.start(self.toy, "map wait")
        job.wait_for("made")
        perf_map = Path(f"/tmp/perf-{job.pid}.map")
        self.addCleanup(perf_map.unlink)
        later = perf_map.read_text().splitlines()[-1].replace("one", "JS:*later")
        script = f'sleep 1.5; echo "{later}" >>{perf_map}; sleep 1'
        for _ in range(3):  # a recorder that is held up for half a second gives up the dates
            perf_map.write_text(perf_map.read_text().replace(later + "\n", ""))
            self.wick("record", "-N", *EVENT, "-p", job.pid, "--", "sh", "-c", script)
            names = [sample.functions[0] for sample in self.in_toy(read_samples(self))]
            if set(names) != {"[unknown]"}:
                break
        self.assertEqual([name for name, _ in itertools.groupby(names)], ["one", "[unknown]", "JS:*later"])
        self.wick("inject", "--embed-symbols", "-i", "perf.data", "-o", "kept.data")
        self.assertEqual([s.functions[0] for s in self.in_toy(read_samples(self, "-i", "kept.data"))], names)

    def contained(self, words: str) -> list[Word]:
        unshare = [tool("unshare"), "--mount", "--pid", "--kill-child"]
        if self.start(*unshare, "true").finish().status:
            self.skipTest("namespaces may not be made")
        # The new /tmp may hide the toy, so that is opened first.
        shutil.copy(self.toy, self.folder)
        script = 'exec 3<toy_jit && mount -t tmpfs none /tmp && cd /tmp'
        script += ' && cat <&3 >toy && chmod +x toy && exec ./toy "$0"'
        return [*unshare, "sh", "-c", script, words]

    def test_a_container_that_has_gone(self) -> None:
        for words in ("dump tidy", "map apart tidy"):
            with self.subTest(words):
                self.wick("record", "-N", *EVENT, "--", *self.contained(words))
                self.assert_true_names()

    def test_a_container_that_writes_its_map_afterwards(self) -> None:
        job = self.start(*self.contained("map wait"))
        job.wait_for("made")
        pid = int(Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text())
        perf_map = Path(f"/proc/{pid}/root/tmp/perf-1.map")
        names = perf_map.read_text()
        perf_map.unlink()
        self.wick("record", "-N", *EVENT, "-p", pid, "--", build("shares.c"), 200)
        perf_map.write_text(names)
        self.assertEqual({sample.functions[0] for sample in self.in_toy(read_samples(self))}, {"one"})
        self.start(PERFWICK, "top", "--stdio", "-d", 0.1, "-p", pid).wait_for("[.] one")

    def test_top_reads_a_map_that_is_written_anew(self) -> None:
        job = self.start(self.toy, "map wait")
        job.wait_for("made")
        perf_map = Path(f"/tmp/perf-{job.pid}.map")
        self.addCleanup(perf_map.unlink)
        names = perf_map.read_text()
        perf_map.write_text("1 1 early\n" * 100)
        top = self.start(PERFWICK, "top", "--stdio", "-d", 0.1, "-p", job.pid)
        top.wait_for("[.] 0x")
        perf_map.write_text(names)
        top.wait_for("[.] one")

    def test_workers_are_added_up(self) -> None:
        told = self.wick("profile", "-N", "--", "sh", "-c", '"$0" dump; "$0" dump', self.toy).err
        self.assertEqual(len(re.findall(r"% +seven +\[JIT\]\n", told)), 1, told)

    def test_java_s_map_is_said_to_be_a_snapshot(self) -> None:
        shutil.copy(self.toy, self.folder / "libjvm.so")
        script = 'echo "1 1 early" >/tmp/perf-$$.map; exec ./libjvm.so plain'
        told = self.wick("profile", "-N", "--", "sh", "-c", script).err
        Path(f"/tmp/perf-{read_samples(self)[-1].pid}.map").unlink()
        self.assertIn("call jcmd PID Compiler.perfmap again", told)

    def test_a_map_that_is_not_the_process_s_own(self) -> None:
        cases = {"touch -d '1 hour ago'": "earlier one with the same pid"}
        cases |= {} if os.geteuid() else {"chown 12345": "another user than the process"}
        for change, cause in cases.items():
            script = f'm=/tmp/perf-$$.map; echo "1 7fffffffffff wrong" >$m; {change} $m; exec "$0" plain'
            self.wick("record", "-N", *EVENT, "--", "sh", "-c", script, self.toy)
            samples = read_samples(self)
            self.addCleanup(Path(f"/tmp/perf-{samples[-1].pid}.map").unlink)
            self.assertEqual(inside(samples, "wrong"), [])
            self.assertIn(cause, self.wick("script").err)

    def test_programs_that_share_a_pid_keep_their_own_names_or_none(self) -> None:
        first, second = set(NAMES), {"two", "five", "eight"}
        cases = [("dump", "dump other", second), ("map apart", "map apart other", second)]
        cases += [("map apart", "apart other", first)]
        for words, more, expected in cases:
            for recorder in ("perfwick", "perf"):
                with self.subTest(words=words, more=more, recorder=recorder):
                    if recorder == "perf":
                        self.record_with_perf(old_perf(), "-k", "mono", "--", self.toy, words, more)
                    else:
                        self.wick("record", "-N", *EVENT, "--", self.toy, words, more)
                    samples = self.in_toy(read_samples(self))
                    self.addCleanup(Path(f"/tmp/perf-{samples[0].pid}.map").unlink, missing_ok=True)
                    named = {(s.comm, s.functions[0]) for s in samples if s.functions[0] != "[unknown]"}
                    self.assertLessEqual({(name, name) for name in expected}, named)
                    self.assertEqual({pair for pair in named if pair[0] != pair[1]}, set())

    def test_perf_opens_what_we_keep(self) -> None:
        self.wick("record", "-N", "-z", *EVENT, "--", self.toy, "dump")
        for perf in (old_perf, new_perf):
            self.assertEqual(len(read_samples(self, reader=perf())), len(read_samples(self)))
            self.assertEqual(self.call(perf(), "script", "-F", "time").err, "")


class Interpreter(ToyCase):
    def test_trampolines_without_frame_pointers(self) -> None:
        shutil.copy(build("interpreter.c"), self.folder / "python3.12")
        result = self.wick("profile", "-N", "-e", "page-faults:u", "-c", 1, "--call-graph", "live,4096", "./python3.12")
        samples = [sample for sample in inside(read_samples(self), "py::inner") if sample.functions[0] == "evaluate"]
        Path(f"/tmp/perf-{samples[0].pid}.map").unlink()
        self.assertEqual(
            [sample.functions[:6] for sample in samples],
            [["evaluate", "py::inner", "evaluate", "py::outer", "evaluate", "main"]] * 300,
        )
        self.assertRegex(result.err, r"In native code, reached from\n +[\d.]+%  py::inner\n")

    def test_samples_in_a_trampoline_have_their_callers(self) -> None:
        whole = ["py::inner", "evaluate", "py::outer", "evaluate", "main"]
        for flags in ([], ["-DFRAMED"]):
            shutil.copy(build("interpreter.c", *flags), self.folder / "python3")
            self.wick("record", "-N", *EVENT, "--call-graph", "live,4096", "./python3", 30_000_000)
            samples = [sample for sample in read_samples(self) if sample.functions[0].startswith("py::")]
            Path(f"/tmp/perf-{samples[0].pid}.map").unlink()
            for stack in (sample.functions for sample in samples):
                expected = whole[whole.index(stack[0]) :]
                self.assertEqual(stack[: len(expected)], expected, flags)

    def test_a_drawn_graph_leaves_out_what_lies_between_the_functions(self) -> None:
        glue = "_PyEval_EvalFrameDefault"
        shutil.copy(build("interpreter.c", "-DFRAMED", f"-Devaluate={glue}"), self.folder / "python3")
        self.wick("record", "-N", "-e", "page-faults:u", "-c", 1, "--call-graph", "live,4096", "./python3")
        Path(f"/tmp/perf-{read_samples(self)[0].pid}.map").unlink()
        drawn = {}
        for name in ("all.folded", "all.svg"):
            self.wick("flame", "-S", glue, "-o", name)
            drawn[name] = (self.folder / name).read_text()
        self.assertIn(f"main;{glue};py::outer;{glue};py::inner;{glue} 300", drawn["all.folded"])
        boxes = re.findall(r"<title>(\S+) \(30\d samples", drawn["all.svg"])
        self.assertEqual(boxes[-4:], ["main", "py::outer", "py::inner", glue], drawn["all.svg"])

    def test_what_one_version_hides_is_told(self) -> None:
        for name, is_told in [("python3.13", True), ("python3.14", False)]:
            shutil.copy(build("interpreter.c", "-DFRAMED"), self.folder / name)
            told = self.wick("profile", "-N", "-e", "page-faults:u", "-c", 1, f"./{name}").err
            Path(f"/tmp/perf-{read_samples(self)[0].pid}.map").unlink()
            self.assertEqual("Not shown:   most __init__ methods" in told, is_told, told)

    def test_a_copy_that_ends_in_a_trampoline_is_cut(self) -> None:
        shutil.copy(build("interpreter.c", "-DFRAMED"), self.folder / "python3.14")
        for size in (16, 32, 48, 64):
            self.wick("record", "-N", "-e", "page-faults:u", "-c", 1, "--call-graph", f"dwarf,{size}", "./python3.14")
            samples = read_samples(self, "--cut-stacks", "mark")
            Path(f"/tmp/perf-{samples[0].pid}.map").unlink()
            self.assertEqual({s.functions[-1] for s in samples if s.functions[:1] == ["evaluate"]}, {"[cut]"}, size)


class WithPerf(ToyCase):
    def test_we_name_as_perf_does_after_its_inject_and_read_that_too(self) -> None:
        self.record_with_perf(new_perf(), "-k", "mono", "--", self.toy, "dump")
        ours = self.assert_true_names()
        self.call(new_perf(), "inject", "--jit", "-i", "perf.data", "-o", "jitted.data")
        for reader in (new_perf(), PERFWICK):
            theirs = self.assert_true_names("-i", "jitted.data", reader=reader)
            self.assertEqual([sample.functions for sample in ours], [sample.functions for sample in theirs])

    def test_perf_s_usual_clock_withholds_what_was_reused(self) -> None:
        self.record_with_perf(old_perf(), "--", self.toy, "dump")
        self.assertEqual({sample.functions[0] for sample in self.in_toy(read_samples(self))}, {"[unknown]"})
        self.assertIn("-k mono", self.wick("script").err)
        self.assert_refused(self.attempt("inject", "-j", "-i", "perf.data", "-o", "new.data"), "-k mono")
        self.record_with_perf(old_perf(), "--", self.toy, "dump apart")
        self.assert_true_names()

    def test_our_inject_serves_perf(self) -> None:
        self.wick("record", "-N", *EVENT, "--", self.toy, "dump memfd")
        self.wick("inject", "--jit", "-i", "perf.data", "-o", "jitted.data")
        next(self.folder.glob("jit-*.dump")).unlink()
        made = next(self.folder.glob("jitted-*-3.so"))
        self.assertEqual(self.call(tool("addr2line"), "-fse", made, "0x104").out, "seven\ntoy.src:5\n")
        self.assertIn("dec    %rdi", self.call(tool("objdump"), "-d", made).out)
        self.assertEqual(self.call(tool("readelf"), "-aw", made).err, "")
        self.assert_true_names("-i", "jitted.data")
        for perf in (old_perf, new_perf):
            self.assert_true_names("-i", "jitted.data", reader=perf())


SCRIPT = """function hot(n) {
  let sum = 0;
  for (let i = 0; i < n; i++) sum = (sum * 31 + i) % 1000003;
  return sum;
}
function warm() { return hot(200000); }
for (const start = process.cpuUsage(); process.cpuUsage(start).user < 400000; ) warm();
"""

COMPARING = """const names = Array.from({ length: 2000 }, (_, i) => JSON.parse(`"${"a".repeat(200)}${1e4 + i}"`));
function find(wanted) {
  for (let i = 0; i < names.length; i++) if (names[i] === wanted) return i;
}
function serve() { return find(names[1999]); }
for (const start = process.cpuUsage(); process.cpuUsage(start).user < 400000; ) serve();
"""

JAVA = """public class Spin {
  static int hot(int n) {
    int sum = 0;
    for (int i = 0; i < n; i++) sum = (sum * 31 + i) % 1000003;
    return sum;
  }
  public static void main(String[] words) {
    int all = 0;
    for (int i = 0; i < 600; i++) all += hot(100000);
    System.exit(all & 0);
  }
}
"""


class Real(SamplingCase):
    def profile(self, *words: Word) -> list[Sample]:
        self.wick("profile", "-N", "--", *words)
        for path in [*self.folder.glob("jit-*.dump"), Path(f"/tmp/perf-{read_samples(self)[0].pid}.map")]:
            path.unlink(missing_ok=True)
        return read_samples(self)

    def assert_called_by(self, samples: Sequence[Sample], function: str, caller: str) -> None:
        found = [sample for sample in samples if re.search(function, sample.functions[0])]
        self.assertGreater(len(found), 100)
        callers = sum(any(re.search(caller, name) for name in sample.functions[1:]) for sample in found)
        self.assertGreater(callers, 0.9 * len(found))

    def test_node(self) -> None:
        (self.folder / "app.js").write_text(SCRIPT)
        node = [tool("node"), "--interpreted-frames-native-stack", "--no-turbo-inlining"]
        self.assert_called_by(self.profile(*node, "--perf-basic-prof", "app.js"), r"\bhot\b", r"\bwarm\b")
        self.assert_called_by(self.profile(*node, "--perf-prof", "app.js"), r"\bhot\b", r"\bwarm\b")
        lines = re.findall(r"\*hot.*\n +app.js:(\d+)", self.wick("script", "-G", "-F", "ip,sym,srcline").out)
        self.assertGreater(lines.count("3"), 0.9 * len(lines))
        for flags, is_told in [([], True), (["--no-turbo-inlining"], False)]:
            told = self.wick("profile", "-N", "--", node[0], "--perf-prof", *flags, "app.js").err
            self.assertEqual("Not shown:   functions that node inlined" in told, is_told, told)
        told = self.wick("profile", "-N", "--", node[0], "app.js").err
        self.assertIn("run node with --perf-prof", told)
        self.assertNotRegex(told, r"([7-9]\d|100)\.\d%  \[interpreted")

    def test_node_s_inlined_lines_are_in_their_own_file(self) -> None:
        (self.folder / "lib.js").write_text("""exports.hash = function hash(n) {
  let h = 0;
  for (let i = 0; i < n; i++) h = (h * 31 + i) % 1000003;
  return h;
};""")
        (self.folder / "app.js").write_text("""const { hash } = require("./lib.js");
function main(sum) {
    console.log("once");
    for (let i = 0; i < 1e6; i++) sum += hash(60);
    return sum;
}
main(0);""")
        self.profile(tool("node"), "--perf-prof", "--always-sparkplug", "app.js")
        lines = re.findall(r"\*'?main.*\n +(\S+)", self.wick("script", "-G", "-F", "ip,sym,srcline").out)
        self.assertGreater(lines.count("lib.js:3"), 0.8 * len(lines))
        self.assertNotIn("app.js:3", lines)

    def test_a_wait_in_a_library_is_the_program_s_and_idle_helpers_come_last(self) -> None:
        (self.folder / "app.js").write_text("""function slow() { require("child_process").execSync("sleep 0.5"); }
require("fs").promises.readFile(__filename).then(slow);""")
        node = [tool("node"), "--interpreted-frames-native-stack", "--perf-basic-prof"]
        told = self.wick("profile", "-N", "--off-cpu", "--", *node, "app.js").err
        self.assertRegex(told, r"blocked +\w+:~slow \S*app.js:1:14 in \w+:~execSync")
        if "PlatformWorkerThread" not in self.wick("script").out:
            self.skipTest("this node has no names for its threads' functions")
        self.assertRegex(told, r"[2-9]\d\.\d%  blocked +\[the runtime's own threads\]\n\nHealth")
        self.assertNotRegex(told, r"\d\d\.\d%  blocked +uv_cond_wait")  # the main thread may wait so, briefly

    def test_a_function_s_tiers_are_one_row_of_the_summary(self) -> None:
        (self.folder / "app.js").write_text("""function dump(list) { return JSON.stringify(list).length; }
function spin(until) { while (process.cpuUsage().user < until) dump(Array(1e5).fill("x")); }
%NeverOptimizeFunction(spin); spin(4e5); %CompileBaseline(dump); spin(8e5);""")
        node = [tool("node"), "--allow-natives-syntax", "--no-opt", "--interpreted-frames-native-stack", "--perf-prof"]
        told = self.wick("profile", "-N", "-e", "cpu-clock:u", "--", *node, "app.js").err
        self.assertEqual(set(re.findall(r"JS:(.)dump", self.wick("script").out)), {"~", "^"})
        self.assertEqual(re.findall(r"%  JS:(.?)dump", told.partition("reached from")[2]), [""], told)

    def test_inlining_is_told_of_where_the_time_is_in_node_s_own_code(self) -> None:
        (self.folder / "app.js").write_text("""const list = Array(1e5).fill("x");
function dump() { return JSON.stringify(list).length; }
function work() { return dump(); }
%PrepareFunctionForOptimization(dump); %PrepareFunctionForOptimization(work); work(); work();
%OptimizeFunctionOnNextCall(work); while (process.cpuUsage().user < 6e5) work();""")
        node = [tool("node"), "--allow-natives-syntax", "--perf-prof"]
        told = self.wick("profile", "-N", "-e", "cpu-clock:u", "--", *node, "app.js").err
        self.assertIn("Not shown:   functions that node inlined", told)

    def test_a_wait_for_python_s_lock_says_so(self) -> None:
        script = """import threading
def work(): [sum(range(100000)) for _ in range(300)]
threading.Thread(target=work).start()
work()"""
        told = self.wick("profile", "-N", "--off-cpu", "--", sys.executable, "-c", script).err
        if " take_gil" not in self.wick("script").out:
            self.skipTest("this Python has no name for take_gil")
        self.assertRegex(told, r"Where\n +[\d.]+%  blocked +(\S+ in )?take_gil")

    def test_a_built_in_without_a_frame_has_its_caller(self) -> None:
        if platform.machine() != "x86_64":
            self.skipTest("only x86-64 code is followed to its return")
        (self.folder / "app.js").write_text(COMPARING)
        node = [tool("node"), "--interpreted-frames-native-stack", "--no-turbo-inlining", "--perf-prof"]
        samples = self.profile(*node, "app.js")
        if not any(sample.functions[0].startswith("Builtins_") for sample in samples):
            self.skipTest("this node has no names for its built-ins")
        self.assert_called_by(samples, "Builtins_StringEqual", r"\bfind\b")

    def test_an_interpreted_function_s_time_is_not_its_caller_s(self) -> None:
        """Only `outer` is compiled, and it leaves all work to `inner`."""
        (self.folder / "app.js").write_text("""function inner() { return JSON.stringify(Array(1e5).fill("x")).length; }
function outer() { while (process.cpuUsage().user < 6e5) inner(); }
%CompileBaseline(outer); outer();""")
        node = [tool("node"), "--allow-natives-syntax", "--no-opt", "--sparkplug-filter=outer", "--perf-basic-prof"]
        told = self.wick("profile", "-N", "-e", "cpu-clock:u", "--", *node, "app.js").err
        if "Builtins_InterpreterEntryTrampoline" not in self.wick("script").out:
            self.skipTest("this node has no names for its built-ins")
        self.assertRegex(told, r"reached from\n +[\d.]+%  \[interpreted JavaScript")

    def test_a_module_of_node_s_has_its_source(self) -> None:
        (self.folder / "my app.mjs").write_text(SCRIPT)
        self.wick("profile", "-N", "--", tool("node"), "--perf-prof", "--no-turbo-inlining", "my app.mjs")
        result = self.wick("annotate", "--percent-limit", 20)
        self.assertIn(SCRIPT.splitlines()[2].strip(), result.out, result.err)
        self.assertRegex(self.attempt("annotate", "ho").err, r"did you mean '\w+:\*hot ")
        place = re.search(r"JS:\*hot (\S+/)([^+]+)", self.wick("script").out)
        for name in ("hot", f"JS:hot {place[1]}{place[2]}", f"JS:hot {place[2]}", f"JS:*hot {place[2]}"):
            self.assertIn(SCRIPT.splitlines()[2].strip(), self.wick("annotate", name).out)

    def test_java_s_waits(self) -> None:
        (self.folder / "Crowd.java").write_text("""public class Crowd {
    static synchronized void audit() throws Exception { Thread.sleep(20); }
    static void serve() { try { for (int i = 0; i < 20; i++) audit(); } catch (Exception e) {} }
    public static void main(String[] words) throws Exception {
        new java.util.Timer("idle-7", true);
        for (int i = 0; i < 3; i++) new Thread(Crowd::serve).start();
    }
}""")
        self.call(tool("javac"), "Crowd.java")
        flags = "+UnlockDiagnosticVMOptions +DumpPerfMapAtExit +PreserveFramePointer -UsePerfData TieredStopAtLevel=1"
        java = [tool("java"), *(f"-XX:{flag}" for flag in flags.split()), "-Xcomp", "-XX:CompileCommand=compileonly,Crowd::*"]
        told = self.wick("profile", "-N", "--off-cpu", "--", *java, "Crowd").err
        self.assertRegex(told, r"blocked +void Crowd\.\w+\(\) in .*monitor")
        self.assertRegex(told, r"blocked +thread idle-\*: Interpreter")
        self.assertNotRegex(told, "thread (Finalizer|Common-Cleaner|Reference)")

    def test_java(self) -> None:
        (self.folder / "Spin.java").write_text(JAVA)
        self.call(tool("javac"), "Spin.java")
        flags = "+UnlockDiagnosticVMOptions +DumpPerfMapAtExit +PreserveFramePointer -Inline -UsePerfData"
        samples = self.profile(tool("java"), *(f"-XX:{flag}" for flag in flags.split()), "Spin")
        self.assert_called_by(samples, r"Spin\.hot", "JavaCalls::call_helper")
        self.assertNotIn("only with -XX", self.attempt("doctor", "perf.data").out)
        self.profile(tool("java"), *(f"-XX:{flag}" for flag in flags.replace("+Pre", "-Pre").split()), "Spin")
        self.assertIn("only with -XX:+PreserveFramePointer", self.attempt("doctor", "perf.data").out)
        inlining = [f"-XX:{flag}" for flag in flags.split() if flag != "-Inline"]
        for options in ([], ["--off-cpu"]):
            told = self.wick("profile", "-N", *options, "--", tool("java"), *inlining, "Spin").err
            self.assertIn("Not shown:   functions that Java inlined", told)
            self.assertEqual("most that wait; to see them, run once with -Xcomp" in told, bool(options))
        interpreted = [*inlining, "-XX:CompileCommand=exclude,Spin::*"]
        told = self.wick("profile", "-N", "--", tool("java"), *interpreted, "Spin").err
        self.assertIn("Not shown:   methods that Java interprets", told)


class Stored(Case):
    def test_the_first_version_opens(self) -> None:
        samples = read_samples(self, "-f", "-i", FIXTURES / "generated-1" / "toy.data")
        made = [sample for sample in samples if sample.frames[0].binary.endswith((".dump", ".map"))]
        self.assertEqual([sample.functions[0] for sample in made], [sample.comm for sample in made])
        self.assertEqual({(s.frames[0].binary[-4:], s.comm) for s in made},
                         {(kind, name) for kind in ("dump", ".map") for name in NAMES})
