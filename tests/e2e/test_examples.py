"""The commands in the manual and in --help, run for real wherever that is safe."""

import functools
import os
import re
import shlex
import shutil
import tempfile
from pathlib import Path

import examples
import flame_scripts
import installed
from examples import PROJECT, SIGNAL_TO_JOB, SOME_PROCESS, Block, Example
from harness import FIXTURES, PERFWICK, Case, Job, Word, common_folder, succeed, tool, wait_until
from pinned import from_conda
from programs import FRAME_POINTERS, SamplingCase, build

TRACES = FIXTURES / "intel-pt"
PROGRAMS = "program server old/stages new/stages build/examples/access_log stand-ins/make stand-ins/sleep"
RECORDINGS = """perf.data perf.data.old from-the-server.data a.data b.data run1.data run2.data
    old1.data old2.data new1.data new2.data before/1.data before/2.data after/1.data after/2.data"""
VARIABLES = {"OFFSET": "0xffffff8000000000", "QEMU_PID": "7000"}
TRACEPOINT = re.compile(r"(-e|list( -\w+)*) '?\w+:(\w{4}|\*)")


def copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True)
    else:
        shutil.copy(source, target)


@functools.cache
def scene() -> Path:
    """A folder with the programs and the recordings that any example may name."""
    folder = Path(tempfile.mkdtemp(dir=common_folder()))
    for name in PROGRAMS.split():
        copy(build("stand_in.c", *FRAME_POINTERS), folder / name)
    (folder / "stand-ins/perfwick").symlink_to(PERFWICK)
    succeed([PERFWICK, "record", "-g", "-o", "first", "--", "./program"], folder)
    for name in RECORDINGS.split():
        copy(folder / "first", folder / name)
    succeed([PERFWICK, "buildid-cache", "-a", TRACES / "symfs/bin/work"], folder)
    return folder


class Parsing(Case):
    def check_parses(self, text: str) -> None:
        """Starts nothing: there is no operand, --help ends the parsing, and no event could be opened."""
        for words in examples.simple_commands(text):
            if call := examples.call_in(words):
                options = [re.sub(r"^PID$", "1", word) for word in call.words]
                result = self.call(build("forbid.c"), PERFWICK, *call.command.split(), *options, "--help")
                self.assertIn(f"usage: perfwick {call.command} ", result.out)
            elif words[0] == "make":
                self.call(tool("make"), "--dry-run", "-C", PROJECT, *words[1:])
            elif words[0].startswith("tools/"):
                self.assertTrue(os.access(PROJECT / words[0], os.X_OK), words[0])


class Playing(SamplingCase):
    """Runs the examples of one block in turn, in one folder."""

    def setUp(self) -> None:
        super().setUp()
        copy(scene(), self.folder)
        self.environment = VARIABLES | {"PATH": f"{self.folder}/stand-ins:{os.environ['PATH']}"}

    def offer(self, name: str, words: list[Word]) -> None:
        script = self.folder / "stand-ins" / name
        script.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, words))} "$@"\n')
        script.chmod(0o755)

    def provide_tools(self, text: str) -> None:
        if "flamegraph.pl" in text:
            self.offer("flamegraph.pl", flame_scripts.flamegraph())
        if "stackcollapse-perf.pl" in text:
            self.offer("stackcollapse-perf.pl", flame_scripts.stackcollapse())
        if "duckdb" in text:
            self.offer("duckdb", [from_conda("duckdb")])
            self.wick("export", "--format", "jsonl", "-o", "samples.jsonl")
        for name in re.findall(r"\b(?:jq|node|java|perf)(?= )", text):
            tool(name)
        if TRACEPOINT.search(text) and not os.access("/sys/kernel/tracing/uprobe_events", os.W_OK):
            self.skipTest("probes and tracepoints need root and tracefs")

    def provide_sources(self, text: str) -> None:
        if package := re.search(r"pkg-config [^)]* ([\w-]+)\)", text):
            libraries = installed.library_of(package[1]).parent
            self.environment["PKG_CONFIG_PATH"] = f"{libraries}/pkgconfig"
            self.environment["LD_LIBRARY_PATH"] = str(libraries)
            copy(PROJECT / "examples", self.folder / "examples")
            copy(PROJECT / "examples/libperf/count_group.c", self.folder / "program.c")
            (plugin,) = re.findall(r"```c\n(.*?)```", (PROJECT / "docs/plug-ins.md").read_text(), re.DOTALL)
            (self.folder / "prefix.c").write_text(plugin)
        if "mine.so" in text:
            copy(PERFWICK.parent / "dlfilters/count-calls.so", self.folder / "mine.so")
        if "app.js" in text:
            (self.folder / "app.js").write_text("for (let i = 0; i < 1e7; i++);")
        if "app.py" in text:
            (self.folder / "app.py").write_text("sum(range(10**6))")
        if text.endswith(" App"):
            (self.folder / "App.java").write_text("class App { public static void main(String[] a) {} }")
            self.call(tool("javac"), "App.java")

    def provide_recordings(self, text: str) -> None:
        if re.search(r"--itrace|--(call|insn)-trace", text):
            name = "pebs-two-events.data" if "--itrace=o" in text else "basic.data"
            for target in ("perf.data", "trace.data"):
                copy(TRACES / name, self.folder / target)
        if re.search(r"--guest|--vm-time", text) and not (self.folder / "host").exists():
            copy(TRACES / "guest", self.folder)
            copy(TRACES / "guest/mnt", self.folder / "guests")
            copy(TRACES / "guest/host", self.folder / "perf.data.guest")
            copy(TRACES / "guest/guest/kcore_dir/kallsyms", self.folder / "guest-kallsyms")
        if "-i joined" in text:
            copy(TRACES / "guest-injected", self.folder / "joined")
        if "select-guest" in text:
            (self.folder / "perf.data").unlink()
            copy(TRACES / "guest-injected", self.folder / "perf.data")

    def launch(self, text: str) -> Job:
        return self.start(tool("bash"), "-e", "-o", "pipefail", "-c", text, env=self.environment)

    def launch_watcher(self, text: str) -> Job:
        """Returns once it watches a stand-in, which runs until release() is called."""
        (self.folder / "hold").touch()
        if SOME_PROCESS.search(text):
            text = SOME_PROCESS.sub(str(self.start(self.folder / "program").pid), text)
        job = self.launch(f"exec {text}")

        def is_watching() -> bool:
            if job.process.poll() is not None:
                return True
            try:
                return any("perf_event" in str(fd.readlink()) for fd in Path(f"/proc/{job.pid}/fd").iterdir())
            except FileNotFoundError:
                return False

        wait_until(is_watching, f"`{text}` opens its events")
        return job

    def release(self) -> None:
        (self.folder / "hold").unlink(missing_ok=True)

    def check_end(self, job: Job, example: Example) -> None:
        """Where the manual shows a message, the example may fail, but with that message."""
        result = job.finish()
        messages = [line for line in example.shown if line.startswith("perfwick: ")]
        for message in messages:
            self.assertIn(re.sub(r"\d+", "N", message), re.sub(r"\d+", "N", result.err), example.text)
        if not messages:
            self.assertEqual(result.status, 0, f"{example.text}\n{result.err}")

    def remove_perf_map(self) -> None:
        """Java leaves it in /tmp."""
        for pid in set(self.wick("script", "-F", "pid").out.split()):
            Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)

    def play(self, runnable: list[Example]) -> None:
        background: list[tuple[Job, Example]] = []
        for example in runnable:
            text = example.text
            self.provide_tools(text)
            self.provide_sources(text)
            self.provide_recordings(text)
            if any("it is incomplete" in line for line in example.shown):
                copy(FIXTURES / "unfinished-1/file", self.folder / "perf.data")
            if text.startswith("export PATH="):
                self.environment["PATH"] = self.launch(f'{text}; printf %s "$PATH"').finish().out
            elif text.endswith("&"):
                background.append((self.launch_watcher(text[:-1]), example))
            elif SOME_PROCESS.search(text):
                job = self.launch_watcher(text)
                self.release()
                self.check_end(job, example)
            elif text == SIGNAL_TO_JOB:
                self.check_end(self.launch(text.replace("$!", str(background[-1][0].pid))), example)
            else:
                self.check_end(self.launch(text), example)
            if "DumpPerfMapAtExit" in text:
                self.remove_perf_map()
        self.release()
        for job, example in background:
            self.check_end(job, example)


class Manual(Playing):
    """Has a test for each block that has something to run."""


class NotRun(Parsing):
    """Has a test for each example that must not be run. It is counted as skipped if its options parse."""


def add_tests(block: Block) -> None:
    name = f"test_{re.sub('[^a-z]', '_', block.page.stem.lower())}_{block.line}"
    runnable: list[Example] = []
    objection = None
    for index, example in enumerate(block.examples):
        try:
            if example.text != SIGNAL_TO_JOB:  # which goes with the line before it
                objection = examples.objection_to(example.text)
        except AssertionError as fault:
            setattr(NotRun, f"{name}_{index}", lambda self, f=f"{example.text}: {fault}": self.fail(f))
            return

        def only_parse(self: Parsing, text: str = example.text, reason: str | None = objection) -> None:
            self.check_parses(text)
            self.skipTest(f"{reason}: {text}")

        if objection:
            setattr(NotRun, f"{name}_{index}", only_parse)
        else:
            runnable.append(example)
    if runnable:
        setattr(Manual, name, lambda self: self.play(runnable))


for found in examples.blocks():
    add_tests(found)


class Help(Parsing):
    def test_its_examples_parse(self) -> None:
        for command in examples.all_commands():
            lines = examples.help_of(command).partition("\nexamples:\n")[2].splitlines()
            self.assertTrue(lines, command)
            for line in lines:
                self.check_parses(line.strip().partition("  ")[0].removesuffix("\\"))


class Checker(Playing):
    """The tests above would notice, and would do no harm."""

    def test_stale_examples_fail(self) -> None:
        for text in ("perfwick report -s gone", "perfwick script -i gone.data | sort"):
            with self.assertRaisesRegex(AssertionError, "perfwick: "):
                self.play([Example(text, [])])
        with self.assertRaisesRegex(AssertionError, "not found in"):
            self.play([Example("perfwick record -e gone true", ["perfwick: another message"])])

    def test_what_reaches_beyond_the_folder_is_not_run(self) -> None:
        for options in ("top", "record", "stat -a true", "record -C0 -- true", "stat record"):
            self.assertIn("whole machine", examples.objection_to(f"echo | perfwick {options}") or "")
        self.assertEqual(examples.objection_to("echo http://example.invalid"), "it names a URL")
        for text in ("perfwick record -ga true", "perfwick stat --all-cp true", "perfwick top -p 1", "kill 1",
                     "curl x", "echo $(perfwick top)"):  # fmt: skip
            with self.assertRaises(AssertionError, msg=text):
                examples.objection_to(text)

    def test_most_of_the_manual_is_run(self) -> None:
        self.assertGreater(len([name for name in vars(Manual) if name.startswith("test_")]), 30)
