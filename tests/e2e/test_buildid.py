"""buildid-list, buildid-cache and evlist say and do what perf's do, and the two share one store."""

import re
import shutil
from pathlib import Path

from harness import FIXTURES, PERFWICK, Case, Word, new_perf, tool
from programs import build, need_sampling
from stored import build_id, copy_program, is_named, record, tree
from with_perf import PerfCase


class SharedStore(PerfCase):
    def test_perf_reads_ours(self) -> None:
        program = copy_program(self)
        record(self, program)
        self.wick("buildid-cache", "-a", "shares")
        self.assertEqual(
            self.call(self.perf, "buildid-cache", "-l").out, f"{build_id(self, program)} {program}\n"
        )
        # This overwrites the file in place, which spoils a store of hard links.
        shutil.copy(build("shares.c", "-Dheavy=other"), program)
        self.assertTrue(is_named(self, reader=self.perf))
        self.assertTrue(is_named(self))

    def test_we_read_perfs(self) -> None:
        program = copy_program(self)
        self.call(self.perf, "record", "-e", "cpu-clock:u", "--", program, 60)
        self.assertEqual(
            self.wick("buildid-cache", "-l").out, self.call(self.perf, "buildid-cache", "-l").out
        )
        self.assertEqual(self.wick("buildid-cache", "-M", "perf.data").out, "")
        program.unlink()
        self.assertTrue(is_named(self))
        self.wick("buildid-cache", "-P")
        self.assertEqual(list((self.folder / ".debug").iterdir()), [])

    def test_same_changes(self) -> None:
        def change(*words: Word) -> None:
            self.call(self.perf, "--buildid-dir", self.folder / "theirs", "buildid-cache", *words)
            self.wick("--buildid-dir", "ours", "buildid-cache", *words)
            self.assertEqual(tree(self.folder / "ours"), tree(self.folder / "theirs"), words)

        copy_program(self, name="a")
        copy_program(self, "-Dheavy=other", name="b")
        change("-a", "a,b")
        self.assertEqual(len(tree(self.folder / "ours")), 4)
        (self.folder / "a").unlink()
        copy_program(self, "-Dheavy=third", name="a")
        change("-a", "a")
        change("-r", "a")
        change("-r", "a")
        (self.folder / "b").rename(self.folder / "c")
        change("-u", "c")
        change("-a", "a")
        change("-p", "a")
        self.assertEqual(len(tree(self.folder / "ours")), 2)
        change("-P")


class SharedStoreWithNewPerf(SharedStore):
    find_perf = staticmethod(new_perf)


class Listing(PerfCase):
    find_perf = staticmethod(new_perf)

    def assert_same(self, *words: Word) -> str:
        # For a vDSO that the header lacks, perf lists a temporary file of its own.
        ours, theirs = (
            re.sub(r"(?m)^.* (\[vdso\]|/tmp/perf-vdso.*)\n", "", self.call(reader, *words).out)
            for reader in (PERFWICK, self.perf)
        )
        self.assertEqual(ours, theirs, words)
        self.assertTrue(ours)
        return ours

    def test_recordings(self) -> None:
        program = copy_program(self)
        for recorder, *options in ([self.perf], [self.perf, "-B"], [self.perf, "--buildid-all"], [PERFWICK]):
            with self.subTest(options):
                self.call(recorder, "record", *options, "-g", "-e", "cpu-clock:u", "--", program, 40)
                self.assert_same("buildid-list", "-H")
                if recorder == self.perf:
                    self.assert_same("buildid-list")
                self.assertIn(f"{build_id(self, program)} {program}\n", self.wick("buildid-list").out)

    def test_missing(self) -> None:
        program = copy_program(self)
        self.call(self.perf, "record", "--no-buildid-mmap", "-e", "cpu-clock:u", "--", program, 40)
        self.wick("buildid-cache", "-r", program)
        self.assertIn(str(program), self.assert_same("buildid-cache", "-M", "perf.data"))

    def test_binary_and_kernel(self) -> None:
        self.assert_same("buildid-list", "-i", build("shares.c"))
        self.assert_same("buildid-list", "-k")
        if Path("/proc/kallsyms").read_text().count("0" * 16 + " T ") > 100:
            self.assert_refused(self.attempt("buildid-list", "-m"), "only root")
            return
        need_sampling("kernel")
        # perf names a module by its file.
        ours, theirs = (self.call(reader, "buildid-list", "-m").out for reader in (PERFWICK, self.perf))
        self.assertEqual(ours.splitlines()[0], theirs.splitlines()[0])
        self.assertEqual(ours.count("\n"), theirs.count("\n"))

    def test_events(self) -> None:
        events = "pair{cpu-clock:u,task-clock:u},faults/period=7/u,{cs:u,migrations:u}"
        self.call(self.perf, "record", "-e", events, "-dW", "--sample-identifier", "-k", "mono", "--", "true")
        for options in ([], ["-v"], ["-F"], ["-g"], ["-F", "--trace-fields"]):
            self.assert_same("evlist", *options)
        for machine in ("arm64", "s390x"):
            for options in ([], ["--trace-fields"]):
                self.assert_same("evlist", "-f", "-i", FIXTURES / machine / "tracepoint.data", *options)


class Alone(Case):
    def test_ids_that_only_mappings_have(self) -> None:
        for name in ("file.data", "dwarf-pipe.data"):
            listed = self.wick("buildid-list", "-f", "-i", FIXTURES / "perfwick-0.1" / name).out
            self.assertIn("ad8ea315e5a693a8b49192078be1d6ea9af92d01 /tmp/fixture/child\n", listed)

    def test_places_are_told(self) -> None:
        words = ("buildid-list", "-vf", "-i", FIXTURES / "perfwick-0.1/file.data", "--symfs", ".")
        self.assertIn("/tmp/fixture/child: the file is missing; --symbol-path", self.wick(*words).err)
        told = self.wick(*words, "--symbol-path", FIXTURES / "x86_64").err
        self.assertIn(f"/tmp/fixture/child: found {FIXTURES}/x86_64/symfs/tmp/fixture/child\n", told)

    def test_events(self) -> None:
        words = ("evlist", "-f", "-i", FIXTURES / "s390x/tracepoint.data")
        fields = self.wick(*words, "--trace-fields").out
        self.assertIn("sched:sched_process_exit: trace_fields: comm,pid,prio\n", fields)
        self.assertRegex(self.wick(*words, "-v").out, r"config: 0x\w+ \(sched:sched_process_exit\), ")
        self.assert_refused(self.attempt(*words, "-gv"), "-g goes with none")

    def test_debug_file_is_stored_too(self) -> None:
        program = copy_program(self)
        self.call(tool("objcopy"), "--only-keep-debug", program, "shares.debug")
        self.call(tool("objcopy"), "--strip-all", "--add-gnu-debuglink=shares.debug", program)
        self.wick("buildid-cache", "-a", program)
        stored = self.folder / f".debug{program}" / build_id(self, program)
        self.assertEqual((stored / "debug").read_bytes(), (self.folder / "shares.debug").read_bytes())

    def test_copies_are_as_private_as_their_originals(self) -> None:
        public, hidden = build("shares.c"), copy_program(self, "-Dheavy=other")
        hidden.chmod(0o6755)
        self.wick("buildid-cache", "-a", f"{public},{hidden}", umask=0o022)
        copies = [next((self.folder / f".debug{path}").glob("*/elf")) for path in (public, hidden)]
        modes = [copy.stat().st_mode for copy in copies]
        is_reachable = all(folder.stat().st_mode & 0o011 == 0o011 for folder in public.parents)
        self.assertEqual([mode & 0o7777 for mode in modes], [0o755 if is_reachable else 0o700, 0o700])

    def test_only_the_copies_of_executables_can_be_run(self) -> None:
        program = copy_program(self)
        program.chmod(0o644)
        self.wick("buildid-cache", "-a", program)
        self.assertEqual(next((self.folder / f".debug{program}").glob("*/elf")).stat().st_mode & 0o111, 0)

    def test_builds_that_are_gone(self) -> None:
        program = copy_program(self)
        line = f"{build_id(self, program)} {program}\n"
        self.assertEqual(self.wick("buildid-cache", "-v", "-a", program).err, f"perfwick: stored {line}")
        program.unlink()
        listed = self.wick("buildid-cache", "-l")
        self.assertEqual(listed.out, "")
        self.assertIn("1 build that is no longer in place", listed.err)
        self.assertEqual(self.wick("buildid-cache", "-lv").out, line)
        self.assert_refused(self.attempt("buildid-cache", "-r", "shares"), "--purge")
        self.wick("buildid-cache", "-p", "shares")
        self.assertEqual(tree(self.folder / ".debug"), {})

    def test_a_bad_file_does_not_hold_up_the_others(self) -> None:
        (self.folder / "text").write_text("no binary")
        good, bare = copy_program(self), build("shares.c", "-Wl,--build-id=none")
        result = self.attempt("buildid-cache", "-a", f"absent,text,{bare},{good}")
        self.assertEqual(result.status, 1)
        self.assertRegex(result.err, r"absent: No such.*\n.*text is not an ELF.*\n.*has no build ID\n\Z")
        self.assertIn(str(good), self.wick("buildid-cache", "-l").out)
        self.assert_refused(self.attempt("buildid-list", "-i", bare), "has no build ID")
        self.assert_refused(self.attempt("buildid-list", "-i", "text"), "text")

    def test_no_place_for_a_store(self) -> None:
        program = copy_program(self)
        self.assert_refused(self.attempt("buildid-cache", "-a", program, env={"HOME": ""}), "HOME is not set")
        result = self.attempt("buildid-cache", "-a", program, env={"HOME": str(program)})
        self.assert_refused(result, r"cannot store \S+ in \S+/.debug: Not a directory")
        self.assertEqual(self.wick("buildid-cache", "-l").out, "")

    def test_removal_stays_inside_the_store(self) -> None:
        precious = self.folder / "outside" / ("ab" * 20) / "precious"
        precious.parent.mkdir(parents=True)
        precious.touch()
        link = self.folder / ".debug/.build-id/ab" / ("ab" * 19)
        link.parent.mkdir(parents=True)
        link.symlink_to(f"../../../outside/{'ab' * 20}")
        self.wick("buildid-cache", "-P")
        (self.folder / ".debug/door").symlink_to("../outside")
        self.assert_refused(self.attempt("buildid-cache", "-p", "/door"), "a link leads it")
        self.assertTrue(precious.exists())

    def test_misuse(self) -> None:
        for words, cause in (
            (["buildid-cache"], "give a task"),
            (["buildid-cache", "-lP"], "no other task"),
            (["buildid-cache", "--kcore", "x"], "perf's option --kcore is not supported"),
            (["buildid-list", "-k", "-i", "x"], "take no -i"),
        ):
            self.assert_refused(self.attempt(*words), cause)
