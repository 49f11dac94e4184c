"""Several recordings read as one, in every view."""

import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

from harness import FIXTURES, PERFWICK, Case, Word, new_perf, old_perf
from runs import FAULTS, SLOWER, STAGES, RunsCase, stages
from samples import read_samples


def inputs(*paths: Word) -> list[Word]:
    return [word for path in paths for word in ("-i", path)]


def folded(case: Case, *words: Word) -> Counter[str]:
    case.wick("flame", "-o", "perf.folded", *words)
    lines = (line.rpartition(" ") for line in (case.folder / "perf.folded").read_text().splitlines())
    return Counter({stack: int(period) for stack, _, period in lines})


class Stored(Case):
    """Whatever a view says of several recordings is the sum of what it says of each."""

    def setUp(self) -> None:
        super().setUp()
        for machine in ("x86_64", "arm64", "s390x"):
            shutil.copytree(FIXTURES / machine / "symfs", self.folder / "root", dirs_exist_ok=True)

    def view(self, command: str, *words: Word, **options: object) -> str:
        return self.wick(command, "-f", "--symfs", "root", *words, **options).out

    def rows(self, *words: Word, **options: object) -> Counter[str]:
        text = self.view("report", "-q", "--no-children", "--show-total-period", *words, **options)
        rows: Counter[str] = Counter()
        for period, key in re.findall(r"(?m)^ +[\d.]+% +(\d+) +(.*)", text):
            rows[" ".join(key.split())] += int(period)
        return rows

    def records(self, *words: Word) -> Counter[str]:
        text = self.view("report", "--stats", *words).partition("Aggregated stats:")[2].partition("stats:")[0]
        return Counter({name: int(count) for name, count in re.findall(r"(\w+) events: +(\d+)", text)})

    def assert_sum(self, names: str, *options: Word) -> None:
        paths = [FIXTURES / f"{name}.data" for name in names.split()]
        each = [[*inputs(path), *options] for path in paths]
        merged = [*inputs(*paths), *options]
        self.assertTrue(self.rows(*merged))
        self.assertEqual(self.rows(*merged), sum((self.rows(*words) for words in each), Counter()))
        self.assertEqual(self.records(*merged), sum((self.records(*words) for words in each), Counter()))
        fields = ["--no-inline", "-F", "comm,tid,time,period,ip,sym,dso"]
        self.assertEqual(
            self.view("script", *fields, *merged).split(),
            [word for words in each for word in self.view("script", *fields, *words).split()],
        )
        common = ["-f", "--symfs", "root", "-e", "cpu-clock"]
        self.assertEqual(
            folded(self, *common, *merged), sum((folded(self, *common, *words) for words in each), Counter())
        )

    def test_every_recorder_and_form(self) -> None:
        ours = "perfwick-0.1/file perfwick-0.1/live-zstd perfwick-0.1/dwarf-pipe"
        self.assert_sum(f"x86_64/fp x86_64/dwarf-zstd {ours}")

    def test_with_and_without_chains(self) -> None:
        self.assert_sum("x86_64/flat-zstd-pipe x86_64/fp")
        self.assert_sum("x86_64/fp x86_64/fields x86_64/flat-zstd-pipe")

    def test_other_architectures(self) -> None:
        self.assert_sum("x86_64/fp arm64/dwarf s390x/zstd arm64/zstd")

    def test_parts_of_time_are_of_each_recording(self) -> None:
        self.assert_sum("x86_64/fp x86_64/dwarf-zstd perfwick-0.1/file", "--time", "25%/2")
        words = inputs(FIXTURES / "x86_64/fp.data", FIXTURES / "x86_64/flat-zstd-pipe.data")
        self.assert_refused(self.attempt("report", "-f", "--time", "25%/2", *words), "flat-zstd-pipe.data")

    def test_events_that_count_the_same_are_one(self) -> None:
        names = "x86_64/fp x86_64/fields arm64/fp arm64/tracepoint s390x/tracepoint".split()
        text = self.view("report", "-g", "none", *inputs(*(FIXTURES / f"{name}.data" for name in names)))
        events = re.findall(r"# Samples: \S+ +of event '(.*)'", text)
        self.assertEqual(events[:3], ["cpu-clock:u", "page-faults/period=1/u", "cpu-clock"])
        self.assertTrue(any(name.startswith("sched:") for name in events))
        self.assertEqual(len(events), len(set(events)))

    def test_headers(self) -> None:
        paths = [FIXTURES / "x86_64/fp.data", FIXTURES / "s390x/fp.data"]
        for command in ("report", "script"):
            each = [f"# recording : {at}\n" + self.view(command, "--header-only", "-i", at) for at in paths]
            self.assertEqual(self.view(command, "--header-only", *inputs(*paths)), "".join(each))

    def test_a_pipe_among_files(self) -> None:
        file, piped = FIXTURES / "x86_64/fp.data", FIXTURES / "perfwick-0.1/dwarf-pipe.data"
        source = self.start("cat", piped, stdout=subprocess.PIPE).process.stdout
        expected = self.rows(*inputs(file, piped, file))
        self.assertEqual(self.rows(*inputs(file, "-", file), stdin=source), expected)

    def test_a_missing_recording(self) -> None:
        for command in ("report", "script", "flame"):
            result = self.attempt(command, "-f", *inputs(FIXTURES / "x86_64/fp.data", "none.data"))
            self.assert_refused(result, "cannot open none.data")
            self.assertEqual((result.out, self.files()), ("", ["root"]))

    def test_damaged_recordings_cost_the_others_nothing(self) -> None:
        whole = FIXTURES / "x86_64/fp.data"
        for name in ("first.data", "second.data"):
            (self.folder / name).write_bytes(whole.read_bytes()[:3000])
        view: list[Word] = ["script", "-f", "--symfs", "root", "-F", "tid,time"]
        part = self.attempt(*view, "-i", "first.data").out
        result = self.attempt(*view, *inputs("first.data", whole, "second.data"))
        self.assertEqual((result.status, result.out), (1, part + self.wick(*view, "-i", whole).out + part))
        self.assertTrue(part and "first.data" in result.err and "second.data" in result.err, result.err)
        for words in (["report"], ["flame"], ["report", "--stats"]):
            result = self.attempt(*words, "-f", *inputs(whole, "first.data"))
            self.assertEqual(result.status, 1)
            self.assertIn("first.data", result.err.splitlines()[-1])

    def test_a_pattern_or_a_folder_names_several(self) -> None:
        (self.folder / "runs").mkdir()
        paths = [shutil.copy(FIXTURES / "x86_64/dwarf-zstd.data", self.folder / f"runs/{n}.data") for n in "ab"]
        for view in ("report", "script"):
            expected = self.wick(view, *inputs(*paths), "--symfs", "root").out
            self.assertNotEqual(self.wick(view, "-i", paths[0], "--symfs", "root").out, expected)
            self.assertEqual(self.wick(view, "-i", *paths, "--symfs", "root").out, expected)
            self.assertEqual(self.wick(view, "-i", "runs", "--symfs", "root").out, expected)
            self.assertIn("more than once", self.wick(view, "-i", "runs", paths[0]).err)
            self.assertNotIn("more than once", self.wick(view, "-i", "runs").err)
            self.assert_refused(self.attempt(view, paths[0]), "a recording is named with -i")

    def test_several_are_refused_where_they_would_be_misread(self) -> None:
        (self.folder / "runs").mkdir()
        paths = [shutil.copy(FIXTURES / "x86_64/dwarf-zstd.data", self.folder / f"runs/{n}.data") for n in "ab"]
        self.assert_refused(self.attempt("archive", "--all", "runs"), "packs one recording")
        self.assert_refused(self.attempt("flame", "--diff", *paths), "--vs NEW")

    def test_hundreds_of_files_with_few_descriptors(self) -> None:
        paths = [FIXTURES / "x86_64/dwarf-zstd.data", FIXTURES / "perfwick-0.1/dwarf-pipe.data"]
        view: list[Word] = ["report", "-q", "-f", "--symfs", "root", "-g", "graph,0"]
        many = self.call("sh", "-c", 'ulimit -n 64; exec "$@"', "sh", PERFWICK, *view, *inputs(*paths * 250))
        self.assertEqual(many, self.wick(*view, *inputs(*paths)))


class Recorded(RunsCase):
    def assert_one_profile(self, *paths: str, extra: int = 0, faults: int = FAULTS) -> None:
        """Each function has one row and one box, which hold the samples of every run."""
        expected = {name: len(paths) * cost * faults // FAULTS for name, cost in STAGES.items()}
        expected["parse"] += extra
        words = [*inputs(*paths), "-S", ",".join(STAGES)]
        report = self.wick("report", "-q", "-n", "--no-children", "-g", "none", "-s", "dso,sym", *words)
        rows = [row.split() for row in report.out.splitlines() if row]
        self.assertEqual([(row[-1], int(row[1])) for row in rows], list(expected.items()))
        self.assertEqual(Counter(sample.functions[0] for sample in read_samples(self, *words)), expected)
        boxes: Counter[str] = Counter()
        for stack, period in folded(self, "--no-inline", *words).items():
            boxes[stack.rpartition(";")[2]] += period
        self.assertEqual(boxes, expected)

    def test_across_random_addresses(self) -> None:
        paths = [self.record(f"{run}.data", stages("-pie", "-fPIE")) for run in range(3)]
        self.assert_one_profile(*paths)
        if Path("/proc/sys/kernel/randomize_va_space").read_text().strip() != "0":
            samples = read_samples(self, *inputs(*paths), "-S", "tidy")
            self.assertGreater(len({sample.frames[0].address for sample in samples}), 1)

    def test_unnamed_code_meets_by_its_offset(self) -> None:
        paths = [self.record(f"{run}.data", stages("-pie", "-fPIE", "-s")) for run in range(3)]
        rows = self.wick("report", "-q", "-n", "-d", "stages", *inputs(*paths)).out.splitlines()
        self.assertEqual([int(row.split()[1]) for row in rows[:5]], [3 * cost for cost in STAGES.values()])

    def test_one_binary_under_other_paths_and_names(self) -> None:
        copies = [self.copy(stages(), path) for path in ("here/stages", "there/stages", "there/other")]
        paths = [self.record(f"{run}.data", copy) for run, copy in enumerate(copies)]
        self.assert_one_profile(*paths)
        # One copy names the samples of all.
        for copy in copies[1:]:
            copy.unlink()
        self.assert_one_profile(*paths)

    def test_other_builds(self) -> None:
        paths = self.record("a", stages()), self.record("b", stages(SLOWER, "-O1"))
        self.assert_one_profile(*paths, extra=200)

    def test_without_build_ids(self) -> None:
        programs = [self.copy(stages("-Wl,--build-id=none"), path) for path in ("a/stages", "b/stages")]
        self.assert_one_profile(*(self.record(f"{run}.data", programs[run % 2]) for run in range(3)))

    def test_with_and_without_chains(self) -> None:
        paths = self.record("flat", stages(), faults=4000), self.record("chains", stages(), "-g", faults=4000)
        self.assert_one_profile(*paths, faults=4000)
        words = ["report", "-g", "none", "-S", "main", *inputs(*paths)]
        self.assertIn("no call chains in flat, so those samples count for no caller", self.wick(*words).err)
        row = self.wick(*words, "-q").out.split()
        self.assertAlmostEqual(float(row[0].rstrip("%")), 50, delta=2.5)

    def test_with_perf(self) -> None:
        self.with_recorders(old_perf())

    def test_with_old_and_new_perf(self) -> None:
        self.with_recorders(old_perf(), new_perf())

    def test_any_copy_that_a_recording_lists_names_all(self) -> None:
        copies = [self.copy(stages(), path) for path in ("here/stages", "there/other")]
        paths = [self.record(copy.name, copy, "--no-bpf-event", recorder=old_perf()) for copy in copies]
        copies[0].unlink()
        self.assert_one_profile(*paths)

    def with_recorders(self, *perfs: str) -> None:
        theirs = [f"{run}.data" for run in range(len(perfs))]
        for path, perf in zip(theirs, perfs):
            self.record(path, stages(), "--no-bpf-event", recorder=perf)
        self.assert_one_profile(*theirs, self.record("ours.data", stages()))
        self.assertEqual(self.wick("report", *inputs(*theirs, "ours.data")).out.count("# Samples: "), 1)
