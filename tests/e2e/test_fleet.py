"""What is read from a fleet is what the recordings themselves say."""

import os
import platform
import re
import shutil
import time
from pathlib import Path

import exports
import fleets
from fleets import FleetCase, Script, minutes_ago, stored
from harness import FIXTURES, Word, tool
from programs import build, need_sampling
from readelf import describe

HEAVY, LIGHT = "seven;main;heavy", "seven;main;light"


def rows(report: str) -> list[list[str]]:
    return sorted(line.split() for line in report.splitlines() if line.strip() and not line.startswith("#"))


class Equality(FleetCase):
    def assert_as_files(self, *files: Word, where: tuple[Word, ...] = (), both: tuple[Word, ...] = ()) -> None:
        """Byte for byte, once the lines are sorted."""
        words = ["export", "--format", "folded", *both]
        lines = [sorted(self.wick(*words, *source).data.splitlines()) for source in (files, (*self.url, *where))]
        self.assertTrue(lines[0])
        self.assertEqual(lines[1], lines[0])

    def test_fifty_hosts(self) -> None:
        """Each host runs at other addresses, and some run other programs or builds."""
        need_sampling()
        programs = [build("shares.c"), build("shares.c", "-O1", "-fno-omit-frame-pointer"), build("shares.c", "-static")]
        files: list[Word] = []
        for host in range(50):
            method = ("live", "fp", "dwarf", "no")[host % 4]
            words = ["--call-graph", method, "-F", 2000, "-e", "cpu-clock", "-o", f"{host}.data"]
            self.wick("record", "-N", *words, "--", programs[host % 3], 20)
            self.push("--label", f"host=h{host}", "--label", f"group={host % 2}", "-i", f"{host}.data")
            files += ["-i", f"{host}.data"]
        self.assertIn("50 pushes from 50 hosts", self.wick("report", *self.url).err)
        self.assert_as_files(*files)
        self.assert_as_files(*files, both=("--no-inline", "--comms", "shares"))
        self.assert_as_files(*(word for host in range(1, 50, 2) for word in ("-i", f"{host}.data")), where=("--where", "group=1"))
        self.assert_as_files("-i", "3.data", "-i", "4.data", where=("--where", "host=h3", "--where", "host=h4"))
        report = ["report", "-n", "--cut-stacks", "join", "-g", "none", "-s", "comm,dso,symbol"]
        named = [
            [row for row in rows(self.wick(*words).out) if not row[-1].startswith(("0x", "0000"))]
            for words in ([*report, *files], [*report[:2], *report[4:], *self.url])
        ]
        self.assertEqual(named[1], named[0])

    def test_stored_recordings(self) -> None:
        names = "x86_64/fp x86_64/dwarf-zstd x86_64/flat-zstd-pipe x86_64/fields arm64/tracepoint s390x/dwarf intel-pt/timing"
        for name in names.split():
            with self.subTest(name):
                self.new_database()
                trace = ["--itrace=i10ig"] if "intel-pt" in name else []
                for host in "ab":
                    self.push(*stored(name), *trace, "--ended", "1h", "--label", f"host={host}")
                self.assert_as_files(*stored(name), *stored(name)[-2:], *trace)

    def test_the_corpus(self) -> None:
        if not os.environ.get("PERFWICK_CORPUS"):
            self.skipTest("PERFWICK_CORPUS does not name a folder of recordings")
        corpus, compared = Path(os.environ["PERFWICK_CORPUS"]), 0
        for line in (corpus / "manifest.tsv").read_text().splitlines()[1::4]:
            words = ["-f", "-i", corpus / line.split("\t")[0]]
            result = self.attempt("export", "--format", "folded", *words)
            if result.status or not result.data:
                continue
            with self.subTest(words[-1]):
                self.new_database()
                for host in "ab":
                    self.push(*words, "--ended", "1h", "--label", f"host={host}")
                self.assert_as_files(*words, *words)
                compared += 1
        self.assertGreater(compared, 5)

    def test_generated_code_meets_by_name(self) -> None:
        need_sampling()
        if platform.machine() != "x86_64":
            self.skipTest("the toy makes x86-64 code")
        for host in "ab":
            self.wick("record", "-N", "-g", "-e", "cpu-clock:u", "-o", host, "--", build("toy_jit.c"), "dump tidy")
            self.push("--label", f"host={host}", "-i", host)
        self.assert_as_files("-i", "a", "-i", "b")
        self.assertTrue(any(stack.endswith(";seven") for stack in self.in_fleet()))
        generated = f"binary_id IN (SELECT binary_id FROM `{self.database}`.binaries_v1 WHERE kind = 'generated')"
        self.assertLess(self.count("frames_v1", where=generated), 40)

    def test_binaries_without_build_ids(self) -> None:
        need_sampling()
        program = shutil.copy(build("shares.c", "-Wl,--build-id=none"), self.folder)
        for recorder, name in (([tool("perf"), "record", "--no-bpf-event"], "a"), ([os.environ["PERFWICK"], "record"], "b")):
            self.call(*recorder, "-N", "-e", "cpu-clock:u", "-o", name, "--", program, 60)
            self.push("--label", f"host={name}", "-i", name)
        expected = self.folded("-i", "a", "-i", "b")
        Path(program).unlink()
        self.assertIn("shares;heavy", expected)
        self.assertEqual(self.in_fleet(), expected)

    def test_waiting_time(self) -> None:
        recording = next((FIXTURES / "waiting-1").glob("*.data"))
        self.push("-f", "--ended", "1h", "--label", "host=a", "-i", recording)
        self.assert_as_files("-f", "-i", recording, both=("--wall",))
        self.assertTrue(any(stack.endswith("[blocked]") for stack in self.in_fleet("--wall")))


class Views(FleetCase):
    def test_every_view_counts_the_samples_behind_each_sum(self) -> None:
        for comm, times in (("seven", 5), ("eight", 2)):
            script = Script(minutes_ago(5), comm, comm=comm)
            for second in range(times):
                script.ran(second, 100, "main", "heavy")
            self.push("-i", script.save(self.folder / comm))
        report = self.wick("report", *self.url, "-n", "--no-children", "-g", "none", "-s", "comm,sym").out
        self.assertEqual(rows(report), [["28.57%", "2", "eight", "[.]", "heavy"], ["71.43%", "5", "seven", "[.]", "heavy"]])
        for name in exports.READERS:
            with self.subTest(name):
                words = ["export", "--format", name, "--no-inline"]
                found, expected = (exports.stacks_in(name, self.wick(*words, *source).data) for source in (self.url, ("-i", "seven", "eight")))
                self.assertEqual(found, expected)
        lines = exports.objects(self.wick("export", "--format", "jsonl", *self.url).data)
        self.assertEqual({(o["comm"], o["samples"], o["period"], o["pid"]) for o in lines}, {("seven", 5, 500, None), ("eight", 2, 200, None)})
        threads = exports.parse(self.wick("export", "--format", "firefox", *self.url).data)["threads"]
        self.assertEqual(([t["name"] for t in threads], len({t["tid"] for t in threads})), (["seven", "eight"], 2))
        for output in ("out.svg", "out.html"):
            self.wick("flame", *self.url, "-o", output)
            self.assertIn("7 samples of cpu-clock", (self.folder / output).read_text())
        self.assertEqual(self.in_fleet("--max-stack", 1, "--no-inline"), {"seven;heavy": 500, "eight;heavy": 200})

    def test_times(self) -> None:
        """Minutes are whole, and ranges that meet share none."""
        start = minutes_ago(30)
        self.push("-i", Script(start).ran(59, 1, "main").ran(60, 10, "main").ran(179, 100, "main").save(self.folder / "a"))
        at = [f"@{start + 60 * minute + 30}" for minute in range(4)]
        local = time.strftime("%Y-%m-%d %H:%M", time.gmtime(start + 60 + 2 * 3600))
        zoned = time.strftime("%Y-%m-%dT%H:%M:%S-01:00", time.gmtime(start + 120 - 3600))
        for words, total in (
            (["--until", at[1]], 1),
            (["--since", at[1]], 110),
            (["--since", at[1], "--until", at[2]], 10),
            (["--since", "1h"], 111),
            (["--since", local], 110),
            (["--until", zoned], 11),
        ):
            self.assertEqual(self.in_fleet(*words, env={"TZ": "XXX-2"}), {"seven;main": total}, words)
        first = time.strftime("%Y-%m-%dT%H:%MZ", time.gmtime(start))
        self.assert_refused(self.attempt("report", *self.url, "--since", at[3]), f"there are some from {first} to")

    def test_a_recording_without_a_clock_ends_with_its_file(self) -> None:
        script = Script(0).ran(0, 1, "main").ran(120, 10, "main")
        del script.features[fleets.CLOCK_DATA]
        script.features[fleets.SAMPLE_TIME] = script.words(script.origin, script.origin + 120 * fleets.SECOND)
        end = minutes_ago(60) + 30
        os.utime(script.save(self.folder / "perf.data"), (end, end))
        self.push()
        self.push("--label", "host=later", "--ended", f"@{end + 600}")
        for host, shift in (("one", 0), ("later", 600)):
            where = ["--where", f"host={host}"]
            self.assertEqual(self.in_fleet(*where, "--since", f"@{end + shift}"), {"seven;main": 10})
            self.assertEqual(self.in_fleet(*where, "--until", f"@{end + shift - 60}"), {"seven;main": 1})

    def test_a_release_is_compared_for_each_minute_of_a_host(self) -> None:
        """The new one runs on half the hosts, for twice as long, and its `light` costs twice as much."""
        for release, hosts, seconds in ((1, 12, 30), (2, 6, 60)):
            for host in range(hosts):
                script = Script(minutes_ago(10), f"h{host}")
                for tick in range(10 * seconds + 1):
                    for name, period in (("heavy", 6), ("work", 3), ("light", release)):
                        script.ran(tick / 10, 10**6 * period + 1000 * host, "main", name)
                self.push("--label", "service=web", "--label", f"release={release}", "-i", script.save(self.folder / "a"))
        self.push("--label", "service=other", "--label", "release=2", "-i", self.script(period=10**12))
        sides = [*self.url, "--where", "service=web", "--where", "release=1", "--vs", "--where", "release=2"]
        result = self.wick("diff", *sides)
        self.assertIn("as the mean of 10 runs before and 6 after", result.out)
        self.assertRegex(result.out, r"Changed beyond noise: light costs (9[89]|100)\.\d% more; the total")
        self.assertRegex(result.out, r"\n +36\d\d\.\d\d ms .* 36\d\d\.\d\d ms .* heavy")
        self.assertIn("for one host and one minute", result.err)
        self.assertIn("a push lasts 30.00 s on average before, and 60.00 s after; if each is a job", result.err)
        self.assertRegex(self.wick("diff", "--children", *sides).out, r"\n +60\d\d\.\d\d ms .* 66\d\d\.\d\d ms .* main")
        self.assert_refused(self.attempt("diff", *sides[:-2], "release=2"), "did you mean --where release=2")
        self.wick("flame", *sides, "-o", "out.folded")
        line = next(line for line in (self.folder / "out.folded").read_text().splitlines() if line.startswith(LIGHT))
        before, after = map(int, line.split()[1:])
        self.assertAlmostEqual(after / before, 2, delta=0.02)

    def test_an_event_is_compared_for_the_time_that_it_was_recorded(self) -> None:
        for release, host, events in ((1, "a", 2), (1, "b", 2), (2, "a", 2), (2, "b", 1)):
            script = Script(minutes_ago(10), host, events=events)
            for second in range(61):
                for event in range(events):
                    script.ran(second, 1000 + release + ord(host) % 2 * 2, "main", event=event)
            self.push("--label", f"release={release}", "-i", script.save(self.folder / "a"))
        result = self.wick("diff", *self.url, "--where", "release=1", "--vs", "--where", "release=2")
        self.assertNotIn("a push lasts", result.err)
        changes = re.findall(r"([-+][\d.]+)%[^\n]*\[total\]", result.out)
        self.assertEqual([abs(float(change)) < 1 for change in changes], [True, True], result.out)

    def test_a_mistyped_alternative_is_told(self) -> None:
        self.push("-i", self.script())
        result = self.wick("report", *self.url, "--where", "host=one", "--where", "host=tow", "--until", "now")
        self.assertEqual(re.findall(r"--where (\S+) adds nothing", result.err), ["host=tow"])

    def test_what_a_fleet_cannot_tell_is_refused(self) -> None:
        self.push("--label", "service=web", "-i", self.script())
        for words, cause in (
            (["report", "-i", "perf.data"], "takes the place of recordings"),
            (["flame", "--diff", "perf.data"], "takes the place of recordings"),
            (["report", "--pid", 7], "--pid is for recordings"),
            (["report", "--stats"], "--stats is for recordings"),
            (["export", "--format", "folded", "--time", "10%/1"], "--since and --until"),
            (["report", "-s", "cpu"], "cannot sort by cpu"),
            (["report", "-s", "time"], "needs each single sample"),
            (["diff"], "say what to compare"),
            (["diff", "--vs"], "say what differs"),
            (["diff", "-s", "pid", "--vs", "--since", "1d"], "cannot sort by pid"),
            (["report", "--since", "1h", "--until", "2h"], "before --until"),
            (["report", "--since", "2026-02-30"], "is not a time"),
            (["report", "--where", "service"], "is not KEY=VALUE"),
            (["report", "--where", "servce=web"], "did you mean .?service=web"),
            (["report", "--where", "service=db"], "its values are web"),
            (["report", "--where", "zone=a"], "the keys are host, service"),
        ):
            with self.subTest(words):
                self.assert_refused(self.attempt(words[0], *self.url, *words[1:], "-q"), cause)
        self.assert_refused(self.attempt("report", "--where", "a=b"), "needs --url")

    def test_labels_and_names_stay_text(self) -> None:
        label = "a'b\\=\"; DROP TABLE settings; --%s{x}?&é\udcff"
        comm = "'); --\\"
        self.push("--label", label, "-i", Script(minutes_ago(5), "x' OR '1", comm=comm).ran(0, 1, "main").save(self.folder / "a"))
        self.push("-i", self.script())
        expected = self.folded("-i", "a")
        self.assertEqual(self.in_fleet("--where", label), expected)
        self.assertEqual(self.in_fleet("--where", "host=x' OR '1"), expected)
        self.assert_refused(self.attempt("report", *self.url, "--where", "host=' OR 1 OR '"), "has no samples with")
        self.assert_refused(self.attempt("fleet", "push", *self.url, "--label", "a=b\nc"), "control character")
        self.assert_refused(self.attempt("fleet", "init", *self.url, "--cluster", "a'b"), "letters, digits")
        self.assert_refused(self.attempt("fleet", "init", "--url", f"{self.servers[0].url}?database=a`b"), "letters, digits")

    def test_losses_are_told_to_readers(self) -> None:
        script = Script(minutes_ago(5)).ran(0, 1, "main")
        script.add(2, 0, script.words(script.events[0].ids[0], 3), 7, script.origin + 1)
        self.push("-i", script.save(self.folder / "a"))
        self.assertRegex(self.wick("report", *self.url).err, r"3 samples .*lost|lost 3")


class Symbols(FleetCase):
    def test_stripped_hosts_are_named_later(self) -> None:
        whole = describe(build("shares.c")).path
        self.call(tool("strip"), "-o", "shares", whole)
        (self.folder / "debug").mkdir()
        self.call(tool("objcopy"), "--only-keep-debug", whole, "debug/shares.debug")
        for host in "ab":
            script = Script(minutes_ago(5), host, self.folder / "shares").ran(0, 3, "main", "heavy").ran(1, 1, "main", "light")
            self.push("-i", script.save(self.folder / host))
        self.assertEqual(self.in_fleet(), self.folded("-i", "a", "b"))
        self.assertNotIn(HEAVY, self.in_fleet())
        self.assertIn("fleet symbols", self.wick("report", *self.url).err)
        self.assertIn("stripped too", self.wick("fleet", "symbols", *self.url, "shares").err)
        (self.folder / "shares").unlink()
        self.assertRegex(self.wick("fleet", "symbols", *self.url, "debug").err, r"better names for (\d) of \1 frames")
        self.assertIn("better names for 0 of", self.wick("fleet", "symbols", *self.url, "debug/shares.debug").err)
        lines = ["report", "--no-children", "-g", "none", "-s", "sym,srcline"]
        expected = self.folded("-i", "a", "b", "--symbol-path", whole.parent)
        expected_lines = rows(self.wick(*lines, "-i", "a", "b", "--symbol-path", whole.parent).out)
        shutil.rmtree(self.folder / "debug")
        self.assertEqual(self.in_fleet("--no-inline"), {HEAVY: 6, LIGHT: 2})
        self.assertEqual(self.in_fleet(), expected)
        self.assertEqual(rows(self.wick(*lines, *self.url).out), expected_lines)
        self.push("-i", Script(minutes_ago(4), "c", self.folder / "shares").ran(0, 3, "main", "heavy").save(self.folder / "c"))
        self.assertEqual(self.in_fleet("--no-inline"), {HEAVY: 9, LIGHT: 2})

    def test_kernel_names_that_nothing_has_checked_give_way(self) -> None:
        need_sampling("kernel")
        self.wick("record", "-e", "cpu-clock:k", "--", "dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=500")
        listed = Path("/proc/kallsyms").read_text()
        (self.folder / "list").write_text(re.sub(r" ([tT]) (?!_[se]?text)", r" \1 A_wrong_", listed))
        self.push("--label", "host=a", "--kallsyms", "list")
        self.assertTrue(any("A_wrong_" in stack for stack in self.in_fleet()))
        self.push("--label", "host=b")
        self.assertEqual(self.in_fleet("--where", "host=a"), self.folded())

    def test_a_wrong_name_is_replaced(self) -> None:
        changed = "SELECT shard, date, sent, binary_id, file_offset, is_return, merit, flags, 'a_wrong_name', symbol_start, bias, file, line, inlined_symbols, call_files, call_lines"
        self.push("-i", Script(minutes_ago(5), "d").ran(0, 1, "main").save(self.folder / "d"))
        table = f"`{self.database}`.frames_v1"
        self.servers[0].ask(f"INSERT INTO {table} {changed} FROM {table} WHERE symbol = 'main'")
        self.assertEqual(self.in_fleet("--where", "host=d"), {"seven;a_wrong_name": 1})
        self.servers[0].ask(f"OPTIMIZE TABLE {table}{'_local' if self.init_options else ''} FINAL")
        self.wick("fleet", "symbols", *self.url, build("shares.c"))
        self.assertEqual(self.in_fleet("--where", "host=d"), {"seven;main": 1})

    def test_another_build_names_nothing(self) -> None:
        self.push("-i", Script(minutes_ago(5), "a", self.folder / "shares").ran(0, 3, "main").save(self.folder / "a"))
        shutil.copy(build("shares.c", "-O1"), self.folder / "shares")
        self.assert_refused(self.attempt("fleet", "symbols", *self.url, "shares"), "no file there has the build ID")
        self.assert_refused(self.attempt("fleet", "symbols", *self.url, "absent"), "cannot read absent")
        self.assertEqual(self.in_fleet(), {"seven;[shares]": 3})


class Keeping(FleetCase):
    def test_a_recording_counts_once_in_any_form(self) -> None:
        self.push("-i", self.script())
        expected = self.in_fleet()
        self.wick("inject", "-z", "--embed-symbols", "-i", "perf.data", "-o", "other.data")
        self.assertEqual(self.push("-i", "perf.data", "other.data").count("was there already"), 2)
        self.assert_refused(self.attempt("fleet", "push", *self.url, "--label", "a=b"), "other labels, and keeps them: host=one")
        self.assertEqual(self.in_fleet(), expected)

    def test_so_does_one_without_times(self) -> None:
        need_sampling()
        self.wick("record", "--no-timestamp", "-e", "cpu-clock:u", "--", build("shares.c"), 60)
        self.push()
        self.wick("inject", "--sample-buildids", "-i", "perf.data", "-o", "other.data")
        self.assertIn("was there already", self.push("-i", "other.data"))
        data = self.wick("inject", "-i", "perf.data", "-o", "-").data
        (self.folder / "cut").write_bytes(data[:-3003])
        self.wick("repair", "-i", "cut")
        self.assert_refused(self.attempt("fleet", "push", *self.url, "-i", "cut.repaired"), "another version")

    def test_a_longer_version_would_count_the_start_twice(self) -> None:
        script = Script(minutes_ago(5)).ran(0, 1, "main")
        self.push("-i", script.save(self.folder / "a"))
        self.assert_refused(self.attempt("fleet", "push", *self.url, "-i", script.ran(1, 1, "main").save(self.folder / "b")), "another version of .*b, with 1 sample")
        self.assertEqual(self.in_fleet(), {"seven;main": 1})

    def test_several_recordings_are_a_push_each(self) -> None:
        self.push("-i", self.script("a.data"), self.script("b.data", host="two"))
        self.assertEqual([self.in_fleet("--where", f"host={host}").total() for host in ("one", "two")], [4, 4])
        self.assertIn("each is a push of its own", self.wick("fleet", "push", "--help").out)

    def test_a_bad_recording_holds_up_no_other(self) -> None:
        data = self.script("whole").read_bytes()
        (self.folder / "cut").write_bytes(data[: len(data) - 250])
        result = self.attempt("fleet", "push", *self.url, "-q", "-i", "absent", "cut", self.script("good", "two"))
        self.assertEqual(result.status, 1)
        self.assertRegex(result.err, r"(?s)absent.*\bcut\b.*2 of the 3 recordings could not be pushed")
        self.assertEqual(self.in_fleet(), self.folded("-i", "good"))

    def test_old_days_expire(self) -> None:
        for days in (20, 5, 0):
            self.push("-i", Script(minutes_ago(days * 24 * 60 + 2)).ran(0, days + 1, "main").save(self.folder / f"{days}"))
        self.assertEqual(self.in_fleet(), {"seven;main": 28})
        self.assertIn("dropped 1 day", self.init("--retention", "10d"))
        self.assertIn("for 10 days", self.init())
        self.assertEqual(self.in_fleet(), {"seven;main": 7})
        self.assert_refused(self.attempt("fleet", "push", *self.url, "-i", "20"), "keeps only 10 days")
        # Time passes: readers leave the day out at once, and the next push drops it.
        columns = "shard, generation + 1, format_version, 2, cluster_name, spreads_statements"
        self.servers[0].ask(f"INSERT INTO `{self.database}`.settings SELECT {columns} FROM `{self.database}`.settings")
        self.assertEqual((self.in_fleet(), self.count("samples_v1")), ({"seven;main": 1}, 2))
        self.push("-i", "0")
        for table in ("pushes", "samples", "stacks", "frames", "binaries"):
            self.assertEqual(self.count(f"{table}_v1", where="date < today() - 3"), 0, table)
        self.assertEqual(self.in_fleet(), {"seven;main": 1})

    def test_a_later_format_is_left_alone(self) -> None:
        self.servers[0].ask(f"INSERT INTO `{self.database}`.settings SELECT 0, 9, 2, 30, '', 0")
        for words in (["report"], ["fleet", "init"], ["fleet", "push", "-i", self.script()]):
            self.assert_refused(self.attempt(*words, *self.url), "format 2, which needs a newer perfwick")


class OnNewEngine:
    find_servers = staticmethod(fleets.new_engine)


class NewEquality(OnNewEngine, FleetCase):
    assert_as_files = Equality.assert_as_files
    test_stored_recordings = Equality.test_stored_recordings


class NewViews(OnNewEngine, Views):
    pass


class NewSymbols(OnNewEngine, Symbols):
    pass


class NewKeeping(OnNewEngine, Keeping):
    pass


class NewDistributed(OnNewEngine, Symbols):
    test_runs = Views.test_an_event_is_compared_for_the_time_that_it_was_recorded
    init_options = ("--cluster", "main")
