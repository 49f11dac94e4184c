"""A binary is replaced in every way, during or after a recording by any recorder. No name may be wrong."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from forms import perfs
from harness import PERFWICK, Word, old_perf
from programs import SamplingCase, build
from samples import read_samples

IDS = {
    "plain": ("sha1", "sha1"),
    "short": ("0x0102030405060708", "0x0102030405060709"),
    "none": ("none", "none"),
    "long": ("0x" + "7e" * 20 + "01" * 12, "0x" + "7e" * 20 + "02" * 12),
}
# Shell commands that make the file $1 into a copy of $2. The last two leave it with an old time.
REPLACEMENTS = {
    "rename": 'cp "$2" "$1.new"; mv "$1.new" "$1"',
    "anew": 'rm "$1"; cp "$2" "$1"',  # most often with the same inode number
    "overwrite": 'cp "$2" "$1"',
    "unpack": 'rm "$1"; cp -p "$2" "$1"',
    "backdate": 'cp -p "$2" "$1"',
}
FIRST, SECOND = {"heavy", "light"}, {"later_heavy", "later_light"}
RUN = "40"


def builds(kind: str) -> tuple[Path, Path]:
    """The two have the same code, so that each address of one has a name in the other."""
    first, second = (f"-Wl,--build-id={id}" for id in IDS[kind])
    return build("shares.c", first), build("shares.c", second, "-Dheavy=later_heavy", "-Dlight=later_light")


class Program(NamedTuple):
    path: Path
    kind: str
    way: str

    @property
    def replacement(self) -> str:
        return f'set -- "{self.path}" "{builds(self.kind)[1]}"; {REPLACEMENTS[self.way]}'


class ReplacingCase(SamplingCase):
    """One recording holds a program for each kind of ID and way of replacing it."""

    def plant(self, *kinds: str) -> list[Program]:
        programs = [Program(self.folder / f"{k}-{way}", k, way) for k in kinds for way in REPLACEMENTS]
        for program in programs:
            first, second = builds(program.kind)
            shutil.copy(first, program.path)
            os.utime(second, (1e9, 1e9))
        return programs

    def record(self, recorder: Word, script: str, *options: Word) -> None:
        quick = [] if recorder == PERFWICK else ["--no-bpf-event"]
        words = ("record", "-e", "cpu-clock:u", "-F", 999, *quick, "-o", "perf.data", *options)
        result = self.call(recorder, *words, "--", "sh", "-ec", f"exec >/dev/null; {script}")
        if "-" in options:
            (self.folder / "perf.data").write_bytes(result.data)

    def replace(self, programs: list[Program]) -> None:
        self.call("sh", "-ec", "; ".join(program.replacement for program in programs))

    def runs(self, *options: Word, reader: Word = PERFWICK) -> dict[str, list[set[str]]]:
        """The functions that each run of each program is said to have been in."""
        runs: dict[str, dict[int, set[str]]] = {}
        for sample in read_samples(self, *options, reader=str(reader)):
            if sample.frames and sample.frames[0].binary.startswith(str(self.folder)):
                names = runs.setdefault(sample.frames[0].binary, {}).setdefault(sample.pid, set())
                names |= {sample.functions[0]} & (FIRST | SECOND)
        return {Path(path).name: list(by_pid.values()) for path, by_pid in runs.items()}

    def each(self, programs: list[Program], *options: Word) -> Iterator[tuple[Program, list[set[str]]]]:
        runs = self.runs(*options)
        for program in programs:
            yield program, runs[program.path.name]

    def assert_named(self, programs: list[Program], expected: list[set[str]], *options: Word) -> None:
        self.assertEqual(self.runs(*options), {program.path.name: expected for program in programs})

    def assert_none_wrong(self, programs: list[Program], *options: Word) -> None:
        wrong = [p.path.name for p, runs in self.each(programs, *options) if runs[0] & SECOND]
        self.assertEqual(wrong, [])

    def copy_recording(self) -> None:
        shutil.copyfile(self.folder / "perf.data", self.folder / "copy.data")
        os.replace(self.folder / "copy.data", self.folder / "perf.data")


def once(programs: list[Program]) -> str:
    return "; ".join(f"{program.path} {RUN}" for program in programs)


def twice(programs: list[Program]) -> str:
    return "; ".join(f"{p.path} {RUN}; {p.replacement}; {p.path} {RUN}" for p in programs)


class ByPerfwick(ReplacingCase):
    def test_replaced_during_the_recording(self) -> None:
        for options in ((), ("--call-graph", "live", "-z"), ("-o", "-"), ("--buildid-offset",)):
            with self.subTest(options):
                shutil.rmtree(self.folder / ".debug", ignore_errors=True)
                programs = self.plant(*IDS)
                self.record(PERFWICK, twice(programs), *options)
                self.assert_named(programs, [FIRST, SECOND])
                for program in programs:
                    program.path.unlink()
                self.assert_named(programs, [FIRST, SECOND])

    def test_a_list_by_path_serves_only_the_first_build(self) -> None:
        programs = self.plant("plain")
        self.record(PERFWICK, twice(programs), "--no-buildid-mmap")
        for program in programs:
            program.path.unlink()
        self.assert_named(programs, [FIRST, SECOND])

    def test_without_the_store_what_is_gone_has_no_names(self) -> None:
        for option in ("-N", "-B"):
            with self.subTest(option):
                programs = self.plant(*IDS)
                self.record(PERFWICK, twice(programs), option)
                shutil.rmtree(self.folder / ".debug", ignore_errors=True)
                self.copy_recording()
                self.assert_named(programs, [set(), SECOND])

    def test_each_recording_has_the_names_of_its_time_under_one_id(self) -> None:
        path, same = self.folder / "app", "-Wl,--build-id=0x" + "5a" * 20
        first = build("shares.c", same, "-g0")
        second = build("shares.c", same, "-g0", "-Dheavy=later_heavy", "-Dlight=later_light")
        for name, binary in (("first.data", first), ("second.data", second)):
            shutil.copy(binary, path)
            self.record(PERFWICK, f"{path} {RUN}", "-o", name)
        for change in (":", f"cp {first} {path}", f"rm {path}"):
            self.call("sh", "-ec", change)
            self.assertEqual(self.runs("-i", "first.data"), {"app": [FIRST]}, change)
            self.assertEqual(self.runs("-i", "second.data"), {"app": [SECOND]}, change)

    def test_two_builds_never_race_for_the_first_bytes_of_a_long_id(self) -> None:
        # The first is only mapped, so it is never stored, as if its copy were still on its way.
        first, second = (shutil.copy(binary, self.folder / f"app{i}") for i, binary in enumerate(builds("long")))
        script = f"LD_TRACE_LOADED_OBJECTS=1 {first}; {second} {RUN}"
        self.record(PERFWICK, script)
        entries = (self.folder / ".debug").glob("**/app1/*")
        self.assertEqual([entry.name[:8] for entry in entries], [b"wick".hex()])

    def test_a_fingerprint_outlasts_a_move_and_a_touch(self) -> None:
        programs = self.plant("none")[:1]
        path = programs[0].path
        self.record(PERFWICK, once(programs), "-N")
        path.unlink()
        shutil.copy(builds("none")[0], path)
        self.assert_named(programs, [FIRST])
        self.replace(programs)
        self.assert_named(programs, [set()])
        self.assertRegex(self.wick("report").err, "none-rename: the file is not the build that ran")
        self.assert_named(programs, [FIRST], "--symbol-path", builds("none")[0].parent)

    def test_perf_reads_mappings_with_fingerprints(self) -> None:
        programs = self.plant("none")[:1] + self.plant("long")[:1]
        self.record(PERFWICK, once(programs))
        self.assertIn(b"WICKFPR1", (self.folder / "perf.data").read_bytes())
        for perf in perfs():
            self.assertEqual(self.runs(reader=perf)["none-rename"], [FIRST], perf)
            self.assertEqual(read_samples(self, reader=perf)[-1][:5], read_samples(self)[-1][:5])

    def test_embedded_symbols_and_archives_keep_the_builds_apart(self) -> None:
        programs = [self.plant(kind)[2] for kind in ("none", "long")]
        self.record(PERFWICK, twice(programs))
        self.wick("inject", "--embed-symbols", "-i", "perf.data", "-o", "embedded.data")
        self.wick("archive")
        shutil.rmtree(self.folder / ".debug")
        for program in programs:
            program.path.unlink()
        self.assert_named(programs, [set(), set()])
        self.assert_named(programs, [FIRST, SECOND], "-i", "embedded.data")
        self.wick("archive", "--unpack", "perf.data.tar.bz2")
        self.assert_named(programs, [FIRST, SECOND])


class ByPerf(ReplacingCase):
    def recorders(self) -> Iterator[tuple[str, list[str]]]:
        """Those that leave the IDs out of the mappings."""
        for options in ([], ["-N"], ["-B"], ["-z"], ["-o", "-"]):
            yield old_perf(), options
        for perf in perfs()[1:]:
            yield perf, ["--no-buildid-mmap"]

    def fresh(self, *kinds: str) -> list[Program]:
        shutil.rmtree(self.folder / ".debug", ignore_errors=True)
        for path in self.folder.glob("*-*"):
            path.unlink()
        return self.plant(*kinds)

    def test_replaced_during_the_recording(self) -> None:
        for perf, options in self.recorders():
            with self.subTest(perf=perf, options=options):
                programs = self.fresh("plain", "none", "long")
                self.record(perf, twice(programs), *options)
                # perf's link into its store wipes out the only trace of this one.
                hidden = [p for p in programs if p.way == "backdate" and p.path.stat().st_nlink > 1]
                programs = [program for program in programs if program not in hidden]
                for _ in ("as written", "copied"):
                    found = {program.path.name: runs for program, runs in self.each(programs)}
                    self.assertEqual(found, {name: [set(), SECOND] for name in found})
                    self.copy_recording()

    def test_replaced_afterwards(self) -> None:
        for perf, options in self.recorders():
            with self.subTest(perf=perf, options=options):
                programs = self.fresh("plain", "none", "long")
                self.record(perf, once(programs), *options)
                self.assert_named(programs, [FIRST])
                self.replace(programs)
                self.assert_none_wrong(programs)
                self.copy_recording()
                self.assert_none_wrong(programs)

    def test_with_ids_in_the_mappings(self) -> None:
        for perf in perfs():
            programs = self.fresh(*IDS)
            self.record(perf, twice(programs), "--buildid-mmap")
            for program, runs in self.each(programs):
                self.assertIn(runs, ([set(), SECOND], [FIRST, SECOND]), program)

    def test_the_reason_is_told_and_the_user_can_overrule_it(self) -> None:
        programs = self.fresh("plain")[:1]
        self.record(old_perf(), f"{once(programs)}; {programs[0].replacement}")
        self.assertRegex(self.wick("report").err, "no names for .*plain-rename: .*replaced while recording")
        self.assert_named(programs, [SECOND], "--symfs", "/")
        # Only the link in perf's store is left to show that its ID is of another file.
        programs[0].path.unlink()
        self.assert_named(programs, [set()])

    def test_an_overwriting_that_perf_s_link_hides(self) -> None:
        path, other = self.folder / "app", self.folder / "other"
        larger = build("shares.c", "-Dheavy=later_heavy", "-Dlight=later_light", "-falign-functions=4096")
        # The first is given away by the mapping's length, and the second by cp's run.
        for replacement, time in ((larger, 10**18), (builds("plain")[1], 10**18 + 1)):
            with self.subTest(time):
                self.fresh()
                path.unlink(missing_ok=True)
                shutil.copy(builds("plain")[0], path)
                shutil.copy(replacement, other)
                os.utime(other, ns=(time, time))
                if time % 10 and self.call("stat", "-c%W", path).out.strip() in ("0", "?"):
                    self.skipTest("the file system keeps no times of birth")
                self.record(old_perf(), f"{path} {RUN}; cp -p {other} {path}")
                self.assertEqual(self.runs(), {"app": [set()]})
                self.assertIn("while recording", self.wick("report").err)
                # With nothing to suspect, such a file has its names.
                self.fresh()
                self.record(old_perf(), f"{path} {RUN}")
                self.assertEqual(self.runs(), {"app": [SECOND]})

    def test_a_long_id_excuses_no_change_just_after_perf_s_link(self) -> None:
        program = self.fresh("long")[-1]
        self.record(old_perf(), once([program]))
        self.replace([program])
        entry = next((self.folder / ".debug").glob(f"**/{program.path.name}/*"))
        just_before = program.path.stat().st_ctime_ns - 1
        os.utime(entry, ns=(just_before, just_before))
        self.assert_named([program], [set()])
        self.assertIn("only the first 20 bytes", self.wick("report").err)

    def test_everyday_changes_cost_no_names(self) -> None:
        programs = self.fresh("plain")[:1]
        path = programs[0].path
        self.record(old_perf(), once(programs))
        for change in (f"chmod 700 {path}", f"touch {path}", f"rm {path}; cp {builds('plain')[0]} {path}"):
            self.call("sh", "-ec", change)
            self.assert_named(programs, [FIRST])
        self.copy_recording()
        self.assert_named(programs, [FIRST])
        self.replace(programs)
        self.assert_named(programs, [FIRST])

    def test_a_link_from_a_later_recording_is_no_change(self) -> None:
        programs = self.fresh("plain")[:1]
        self.record(old_perf(), once(programs), "-z")
        self.record(old_perf(), once(programs), "-o", "later.data")
        self.assert_named(programs, [FIRST])

    def test_built_while_recording_into_a_pipe(self) -> None:
        programs = self.fresh("plain")[:1]
        program = programs[0]
        script = f"exec >/dev/null; {program.replacement}; {program.path} {RUN}"
        words = ("record", "--no-bpf-event", "-e", "cpu-clock:u", "-o", "-", "--", "sh", "-c", script)
        pipe = self.start(old_perf(), *words, stdout=subprocess.PIPE).process.stdout
        self.assertIn("later_heavy", self.wick("script", "-F", "ip,sym", stdin=pipe).out)

    def test_inject_vouches_for_no_replacement(self) -> None:
        programs = self.fresh("plain", "none")
        self.record(old_perf(), twice(programs), "-B")
        self.wick("inject", "-b", "-i", "perf.data", "-o", "listed.data")
        self.wick("inject", "--embed-symbols", "-i", "perf.data", "-o", "embedded.data")
        for _ in ("in place", "gone"):
            for name in ("listed.data", "embedded.data"):
                self.assert_none_wrong(programs, "-i", name)
            for program in programs:
                program.path.unlink(missing_ok=True)
