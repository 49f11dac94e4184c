"""Names from jitdumps that the test has written, so that the truth is known."""

import random
import re

import perfdata
from harness import PERFWICK
from jitdump import CLOSE, CODE, PID, SECOND, UNWINDING, Dump, GeneratedCase
from page_data import json_column
from perfdata import Entry
from perfdata_writer import FORMS, Form
from samples import read_samples

DUMP = f"jit-{PID}.dump"
EVENT_TYPE, TIME_CONV = 65, 79
AHEAD = 5000 * SECOND


def reused(order: str = "<", shift: int = 0, flags: int = 0, scale: int = 1) -> Dump:
    dump = Dump(order, flags=flags)
    dump.load(shift + scale * 10 * SECOND, CODE, "first")
    dump.load(shift + scale * 11 * SECOND, CODE + 0x100, "steady")
    dump.load(shift + scale * 20 * SECOND, CODE + 0x10, "second", 0x10)
    return dump


AROUND_REUSE = [(15 * SECOND, 0x18), (20 * SECOND - 1, 0x18), (20 * SECOND, 0x18), (25 * SECOND, 0x18)]
ELSEWHERE = [(26 * SECOND, 0x08), (27 * SECOND, 0x108)]


class Times(GeneratedCase):
    def test_an_address_has_the_name_of_its_time(self) -> None:
        for form in FORMS[::2]:
            for order in "<>":
                self.put(DUMP, reused(order).data)
                self.save(self.begin(form=form), AROUND_REUSE + ELSEWHERE)
                self.assertEqual(self.names(), "first first second second first steady".split())
        self.assertEqual(self.notices(), "")

    def test_without_a_common_clock_only_sole_owners_have_names(self) -> None:
        self.put(DUMP, reused().data)
        self.save(self.begin(is_monotonic=False), AROUND_REUSE + ELSEWHERE)
        self.assertEqual(self.names(), "? ? ? ? first steady".split())
        self.assertRegex(self.notices(), r"no names for 4 samples .*used again.*-k mono")

    def test_readings_of_both_clocks_leave_only_the_moment_of_reuse_open(self) -> None:
        self.put(DUMP, reused(shift=AHEAD).data)
        writer = self.begin(is_monotonic=False)
        for time, drift in ((14 * SECOND, -3000), (24 * SECOND, 3000)):
            reading = writer.words(time, AHEAD + time + drift - 10, AHEAD + time + drift + 10)
            writer.records.append(writer.framed(EVENT_TYPE, 0, b"WICKCLK1" + reading))
        self.save(writer, [(20 * SECOND + away, 0x18) for away in (-3100, -2900, 2900, 3100, 9 * SECOND)])
        expected = "first ? ? second second".split()
        self.assertEqual(self.names(), expected)
        self.wick("inject", "-i", "perf.data", "-o", "copy.data")
        self.assertEqual(self.names("-i", "copy.data"), expected)

    def test_cycles_are_turned_into_the_recording_s_time(self) -> None:
        self.put(DUMP, reused(flags=1, scale=2).data)
        writer = self.begin(is_monotonic=False)
        self.save(writer, AROUND_REUSE)
        self.assertEqual(self.names(), ["?"] * 4)
        self.assertIn("JITDUMP_USE_ARCH_TIMESTAMP", self.notices())
        writer.records.insert(0, writer.framed(TIME_CONV, 0, writer.words(4, 8, 0)))
        self.save(writer, [])
        self.assertEqual(self.names(), "first first second second".split())

    def test_code_may_be_announced_late_but_not_by_a_later_run(self) -> None:
        self.put(DUMP, reused().data)
        self.save(self.begin(), [(2 * SECOND, 0), (10 * SECOND - 1000, 0)])
        self.assertEqual(self.names(), ["?", "first"])

    def test_a_dump_is_of_the_last_program_that_mapped_it(self) -> None:
        dump = Dump()
        dump.load(1000, CODE, "second")
        self.put(DUMP, dump.data)
        for is_monotonic in (True, False):
            writer = self.begin(is_monotonic)
            self.run_program(writer, PID, 900, has_dump=True)
            self.save(writer, [(500, 0), (2000, 0)])
            self.assertEqual(self.names(), ["?", "second"])
            self.assertIn("another program with the same pid", self.notices())

    def test_a_dump_whose_first_load_follows_the_program_s_end_is_another_s(self) -> None:
        dump = Dump()
        dump.load(1000, CODE, "of_next_run")
        self.put(DUMP, dump.data)
        writer = self.begin()
        self.run_program(writer, PID, 900)
        self.save(writer, [(500, 0)])
        self.assertEqual(self.names(), ["?"])

    def test_two_programs_that_have_one_dump_at_once_get_no_names(self) -> None:
        self.put(DUMP, reused().data)
        writer = self.begin()
        self.run_program(writer, 78, 2)
        writer.map(78, 0x1000, 0x1000, f"/tmp/{DUMP}", time=3)
        self.save(writer, [(15 * SECOND, 0), (15 * SECOND, 0, 78)])
        self.assertEqual(self.names(), ["?", "?"])

    def test_a_dump_may_be_begun_after_the_first_sample(self) -> None:
        self.put(DUMP, reused().data)
        writer = self.begin(has_dump=False)
        writer.map(PID, 0x1000, 0x1000, f"/tmp/{DUMP}", time=9 * SECOND)
        self.save(writer, [(2 * SECOND, 0), (15 * SECOND, 0)])
        self.assertEqual(self.names(), ["?", "first"])

    def test_random_loads_and_moves_agree_with_a_plain_list(self) -> None:
        for seed in range(4):
            chance, dump = random.Random(seed), Dump()
            made: list[tuple[int, int, int, str]] = []  # start, size, index, name
            samples, expected = [], []
            for time in range(10, 3010, 2):
                start, size = chance.randrange(600), chance.choice((1, 8, 30, 400))
                if made and chance.random() < 0.1:
                    old, size, index, name = chance.choice(made)
                    dump.move(time, index, CODE + old, CODE + start, size)
                    made.append((start, size, index, name))
                elif chance.random() < 0.2 or not made:
                    made.append((start, size, dump.load(time, CODE + start, f"f{time}", size), f"f{time}"))
                owners = [name for first, size, _, name in made if first <= start < first + size]
                samples += [(time + 1, start)] * bool(owners)
                expected += owners[-1:]
            self.put(DUMP, dump.data)
            self.save(self.begin(), samples)
            self.assertEqual(self.names(), expected)

    def test_a_child_has_its_parent_s_code_as_it_was_at_the_fork(self) -> None:
        dump = reused()
        dump.load(22 * SECOND, CODE + 0x100, "of_child", pid=78)
        self.put(DUMP, dump.data)
        writer = self.begin()
        self.fork(writer, 78, 12 * SECOND)
        later = [(25 * SECOND, at, pid) for pid in (78, PID) for at in (0x18, 0x108)]
        self.save(writer, [(13 * SECOND, 0x18), *later])
        self.assertEqual(self.names(), "first first of_child second steady".split())


class Contents(GeneratedCase):
    def fields(self, fields: str) -> list[str]:
        return self.wick("script", "--symfs", self.folder, "-G", "-F", fields).out.split()

    def test_lines_and_offsets_follow_a_move(self) -> None:
        for shift, padding in ((0, 0), (64, 0xDEADBEEF)):
            dump = Dump(">", padding=padding)
            dump.lines(10, CODE, (shift + 4, b"a.js", 7), (shift + 8, b"\xff", 9), (shift + 16, b"b.js", 1))
            dump.add(UNWINDING, 10, dump.pack("3Q", 0, 0, 0))
            dump.add(99, 10, b"unknown!")
            dump.move(20, dump.load(10, CODE, "f"), CODE, CODE + 0x100)
            self.put(DUMP, dump.data)
            self.save(self.begin(), [(11, 4), (12, 15), (21, 0x110)])
            expected = f"{CODE + 4:x} f+0x4 a.js:7 {CODE + 15:x} f+0xf a.js:9 {CODE + 0x110:x} f+0x10 b.js:1"
            self.assertEqual(self.fields("ip,sym,symoff,srcline"), expected.split())

    def test_file_names_that_v8_has_spoilt(self) -> None:
        """It writes them from freed memory. The length is right, and so is all after the first 16 bytes."""
        path, dump = b"/some/long/folder/app.js", Dump(padding=0xDEADBEEF)
        spoilt = b"\x98\xcf\2\0\0\0\0\0garbage!" + path[16:]
        seconds = {0: spoilt, 0x100: spoilt.replace(b"app", b"lib"), 0x200: spoilt + b"x" * 9}
        for offset, other in seconds.items():
            dump.lines(10, CODE + offset, (64, spoilt, 7), (72, other, 9))
            dump.load(10, CODE + offset, f"JS:*f {path.decode()}:1:13")
        self.put(DUMP, dump.data)
        self.save(self.begin(), [(11, 0), (12, 8), (13, 0x108), (14, 0x208)])
        found = [word for word in self.fields("ip,srcline") if ":" in word and not word.startswith("??")]
        self.assertEqual(found, ["app.js:7", "app.js:9"])

    def lines_from_v8(self, *loads: tuple[str, list[tuple[int, int]]]) -> list[str]:
        """The line at each position of the last load. As node 20 does, each load names its own file only."""
        dump = Dump(padding=0xDEADBEEF)
        for number, (name, positions) in enumerate(loads):
            start, file = CODE + 0x100 * number, name.split()[1].split(":")[0].encode()
            dump.lines(10, start, *((64 + 4 * i, file, place) for i, place in enumerate(positions)))
            dump.load(10, start, name)
        self.put(DUMP, dump.data)
        self.save(self.begin(), [(11 + i, start - CODE + 4 * i) for i in range(len(positions))])
        lines = self.wick("script", "--symfs", self.folder, "-G", "-F", "ip,srcline").out.splitlines()[1::2]
        return [line.strip() if ".js:" in line else "?" for line in lines]

    def test_lines_that_v8_has_inlined_get_their_own_file(self) -> None:
        main = "JS:^main /app.js:3:14", [(4, 3), (6, 21), (7, 3)]
        near = "JS:^near /app.js:9:14", [(10, 3)]
        inlined = [(4, 21), (4, 38), (4, 43)]
        unrelated = "JS:^other /other.js:1:1", [(4, 21), (30, 5)]
        optimised = [(3, 14), (6, 21), *inlined, (4, 3), (10, 3), (30, 5), (139, 7), (7, 3)]
        truth = ["app.js:3", "app.js:6", *["lib.js:4"] * 3, "?", "app.js:10", "?", "?", "app.js:7"]
        for callee, caller in [("^", "*"), ("*'", "o+")]:
            with self.subTest(callee):
                lib = f"JS:{callee}hash /lib.js:2:29", [(4, 3), *inlined]
                last = f"JS:{caller}main /app.js:3:14", optimised
                self.assertEqual(self.lines_from_v8(main, near, lib, unrelated, last), truth)
        twins = [(f"JS:^hash /{name}.js:2:29", inlined) for name in "ab"]
        self.assertEqual(self.lines_from_v8(main, *twins, ("JS:*main /app.js:3:14", inlined)), ["?"] * 3)
        first_code = "JS:*main /app.js:3:14", [(3, 14), (6, 21), (2, 9)]
        self.assertEqual(self.lines_from_v8(first_code), ["app.js:3", "app.js:6", "?"])

    def test_lines_of_v8_that_are_not_of_the_size_they_say(self) -> None:
        self.save(self.begin(), [(11 * SECOND, 0), (12 * SECOND, 0x100)])
        size_of_load = 139  # so the size that is said ends just where the later load starts
        for error in (-24, -1, 3, 16, size_of_load, 4000):
            with self.subTest(error):
                dump = Dump(padding=0xDEADBEEF)
                start = len(dump.data)
                dump.lines(10 * SECOND, CODE, (64, b"/app.js", 7), (72, b"/app.js", 9))
                data = dump.data[: start + 4] + dump.pack("I", len(dump.data) - start + error) + dump.data[start + 8 :]
                dump.data = data + bytes(error % 8 * (error != size_of_load))
                dump.load(10 * SECOND, CODE, "JS:*f /app.js:1:13")
                dump.load(10 * SECOND, CODE + 0x100, "later")
                self.put(DUMP, dump.data)
                self.assertEqual([word for word in self.fields("ip,srcline") if ".js" in word], ["app.js:7"])
                self.assertEqual(self.names()[1], "later")

    def test_v8_s_baseline_code_has_no_lines(self) -> None:
        """Their offsets are those of the bytecode."""
        for kind in ("JS", "Script", "Eval"):
            self.assertEqual(self.lines_from_v8((f"{kind}:^main /app.js:3:14", [(4, 3), (6, 21)])), ["?", "?"], kind)

    def test_a_method_whose_types_have_changed_is_matched(self) -> None:
        sides = {
            "a": ["void B.work(int)", "int32 [app] B::Run(int32)[Optimized]", "void B.twin(int)", "void B.twin(long)"],
            "b": ["long B.work(int, boolean)", "int32 [app] B::Run(int64)[Optimized]", "void B.twin(char)"],
        }
        for time, (side, names) in enumerate(sides.items(), 20):
            dump = Dump()
            for number, name in enumerate(names):
                dump.load(10, CODE + 0x100 * number, name)
            self.put(DUMP, dump.data)
            self.save(self.begin(), [(time, 0x100 * number) for number in range(len(names))])
            self.wick("inject", "--embed-symbols", "--symfs", self.folder, "-i", "perf.data", "-o", side)
        result = self.wick("diff", "-q", "-t", "\t", "a", "--vs", "b")
        rows = [line.split("\t") for line in result.out.splitlines()[1:]]
        on_both_sides = [row[-1].split(" ", 1)[1] for row in rows if float(row[0]) and float(row[2])]
        self.assertCountEqual(on_both_sides, sides["b"][:2])

    def test_callers_without_names_are_told_of(self) -> None:
        for leaf, told in [(0x500000, "no names for callers of 1 sample (100.0%) in "), (CODE, "(100.0%), nor for 1 sample ")]:
            writer = self.begin(has_dump=False)
            writer.sample(PID, 20, Entry(leaf), [perfdata.USER, Entry(leaf), Entry(CODE + 0x40)])
            self.save(writer, [])
            self.assertIn(told, self.wick("report", "--symfs", self.folder).err)

    def test_long_names_are_shortened_on_the_page(self) -> None:
        names = {
            "java.util.List[] com.shop.Cart.total(int, byte[])": "com.shop.Cart.total",
            "JS:*parse file:///srv/app/lib.mjs:3:14": "JS:*parse lib.mjs:3:14",
            "py::<module>:/srv/app/main.py": "py::<module>:main.py",
        }
        kept = ["StubRoutines (1)", "RegExp:/a/(b.c)"]
        dump = Dump()
        for number, name in enumerate([*names, *kept]):
            dump.load(10, CODE + 0x100 * number, name)
        self.put(DUMP, dump.data)
        self.save(self.begin(), [(20, 0x100 * number) for number in range(5)])
        self.wick("flame", "--symfs", self.folder, "-o", "page.html")
        labels = json_column(self.folder / "page.html", "graph")["labels"]
        found = {label[0]: label[3:] for label in labels if label[1] == "[JIT]"}
        self.assertEqual(found, {name: [brief] for name, brief in names.items()} | {name: [] for name in kept})

    def test_a_call_at_the_very_end_belongs_to_its_function(self) -> None:
        dump = Dump()
        dump.load(10, CODE, "caller")
        dump.load(10, CODE + 0x40, "callee")
        self.put(DUMP, dump.data)
        writer = self.begin()
        writer.sample(PID, 20, Entry(CODE + 0x40), [perfdata.USER, Entry(CODE + 0x40), Entry(CODE + 0x40)])
        self.save(writer, [])
        self.assertEqual(read_samples(self, "--symfs", self.folder)[0].functions, ["callee", "caller"])

    def test_a_function_that_is_compiled_again_adds_up(self) -> None:
        dump = Dump()
        loads = [(10, 0, "again"), (20, 0x100, "again"), (30, 0, "other"), (40, 0, "again")]
        for time, offset, name in loads:
            dump.load(time, CODE + offset, name)
        self.put(DUMP, dump.data)
        self.save(self.begin(), [(11, 0), (21, 0x100), (31, 0), (41, 0)])
        options = "--no-children -g none -n -s dso,sym".split()
        report = self.wick("report", "--symfs", self.folder, *options).out
        rows = re.findall(r"% +(\d+)  \[JIT\] tid 77 +\[\.\] (\w+)", report)
        self.assertEqual(sorted(rows), [("1", "other"), ("3", "again")])

    def test_a_dump_that_is_cut_anywhere_gives_its_whole_records_and_says_so(self) -> None:
        whole, dump = reused().data, Dump()
        dump.load(10 * SECOND, CODE, "first")
        self.save(self.begin(), [(15 * SECOND, 0), (15 * SECOND, 0x108)])
        for size in range(len(dump.data) + 1, len(dump.data) + 120, 17):
            self.put(DUMP, whole[:size])
            self.assertEqual(self.names(), ["first", "?"])
            self.assertIn("jitdump is unfinished", self.notices())
        self.put(DUMP, dump.data + bytes(100))
        self.assertNotIn("unfinished", self.notices())
        dump.add(CLOSE, 0, b"")
        self.put(DUMP, dump.data + b"rubbish")
        self.assertNotIn("unfinished", self.notices())

    def test_a_pipe_that_is_ahead_of_the_dump_says_so(self) -> None:
        self.put(DUMP, reused().data[:-9])
        self.save(self.begin(form=Form(is_pipe=True)), [(15 * SECOND, 0x800)])
        notices = self.call("sh", "-c", 'cat perf.data | "$0" script --symfs . -i -', PERFWICK).err
        self.assertIn("record to a file", notices)

    def test_a_missing_or_foreign_file_is_told(self) -> None:
        self.save(self.begin(), AROUND_REUSE)
        self.assertIn("jit-PID.dump is gone", self.notices())
        self.put(DUMP, b"no jitdump at all" * 9)
        self.assertIn("damaged, or of an unknown version", self.notices())

    def test_the_map_names_what_the_dump_lacks(self) -> None:
        self.put(DUMP, reused().data)
        self.put(f"perf-{PID}.map", f"{CODE:x} 1000 from_map\n".encode())
        self.save(self.begin(), [(15 * SECOND, 0), (15 * SECOND, 0x800)])
        self.assertEqual(self.names(), ["first", "from_map"])

    def test_embedding_keeps_names_and_lines_without_the_dump(self) -> None:
        for form in FORMS[::2]:
            dump = reused()
            dump.lines(30 * SECOND, CODE + 0x400, (0, b"a.js", 3), (4, b"a.js", 5))
            dump.load(30 * SECOND, CODE + 0x400, "lined")
            dump.load(30 * SECOND, CODE + 0x800, "never_sampled")
            dump.load(31 * SECOND, CODE + 0x900, "last")
            path = self.put(DUMP, dump.data)
            self.save(self.begin(form=form), [*AROUND_REUSE, (40 * SECOND, 0x404)])
            before = self.fields("ip,sym,symoff,srcline")
            self.assertEqual(before[-2:], ["lined+0x4", "a.js:5"])
            words = ["inject", "--embed-symbols", "--symfs", self.folder, "-i", "perf.data", "-o", "-"]
            embedded = self.wick(*words).data
            self.assertNotIn(b"never_sampled", embedded)
            (self.folder / "perf.data").write_bytes(embedded)
            path.unlink()
            self.assertEqual(self.fields("ip,sym,symoff,srcline"), before)
