"""Names from perf maps that the test has written."""

import os
import re
import shutil
import time
from pathlib import Path

from harness import PERFWICK
from jitdump import CODE, PID, SECOND, GeneratedCase
from perfdata import USER, Entry
from samples import read_samples

MAP = f"perf-{PID}.map"


def line(offset: int, size: int, name: str) -> bytes:
    return f"{CODE + offset:x} {size:x} {name}\n".encode()


class Maps(GeneratedCase):
    def test_a_reused_address_is_withheld_unless_the_name_is_the_same(self) -> None:
        lines = [(0, 0x40, "old"), (0x10, 0x10, "new"), (0x100, 0x40, "same"), (0x110, 0x40, "same")]
        self.put(MAP, b"".join(line(*entry) for entry in lines))
        self.save(self.begin(has_dump=False), [(10, 0x8), (11, 0x18), (12, 0x108), (13, 0x118)])
        self.assertEqual(self.names(), ["old", "?", "same", "same"])
        self.assertRegex(self.notices(), r"no names for 1 sample .*several names.*jitdump")
        self.wick("inject", "--embed-symbols", "--symfs", self.folder, "-i", "perf.data", "-o", "kept.data")
        (self.folder / "tmp" / MAP).unlink()
        self.assertEqual(self.names("-i", "kept.data"), ["old", "?", "same", "same"])

    def test_callers_that_are_withheld_weigh_as_much_as_their_samples(self) -> None:
        self.put(MAP, line(0, 0x10, "leaf") + line(0x10, 0x10, "named") + line(0x20, 0x10, "a") + line(0x20, 0x10, "b"))
        for withheld, grade in ((1, "note"), (90, "BAD")):
            writer = self.begin(has_dump=False)
            for at in range(200):
                caller = Entry(CODE + (0x28 if at < withheld else 0x18))
                writer.sample(PID, 20 + at, Entry(CODE), [USER, Entry(CODE), caller])
            self.save(writer, [])
            told = self.attempt("doctor", "--symfs", self.folder, "perf.data").out
            self.assertRegex(told, rf"{grade} +no names for callers of {withheld} samples? \({withheld / 2:.1f}%\) in")

    def test_the_spelling_makes_no_difference(self) -> None:
        plain = line(0, 0x10, "int A::b(char)") + line(0x10, 0x10, "second")
        self.save(self.begin(has_dump=False), [(10, 0), (11, 0x1F)])
        spellings = [
            plain.replace(b"\n", b"\r\n"),
            b"\n" + plain.replace(b"\n", b"  \n\n \t\n"),
            b"\xef\xbb\xbf" + plain,
            re.sub(rb"(?m)^(\w+) (\w+) ", rb"  0X\1\t0x\2 \t", plain),
            b"# a title\n\0\0\0\n" + plain,
            *(plain + line(0, 0x20, "half written")[:size] for size in range(1, 20, 3)),
        ]
        for text in spellings:
            self.put(MAP, text)
            self.assertEqual((self.names(), self.notices()), (["int A::b(char)", "second"], ""), text)

    def test_java_s_hidden_classes_match_between_runs(self) -> None:
        forms = ("long A$$Lambda$1/0x%016x.run(long)", "LA$$Lambda$2.0x%016x;run", "py::f:/0x10/%x")
        for run in (0x7F9BA8000A08, 0x7F1CA8000A08):
            self.put(MAP, b"".join(line(at, 1, form % run) for at, form in enumerate(forms)))
            self.save(self.begin(has_dump=False), [(10 + at, at) for at in range(3)])
            self.assertEqual(self.names(), [form % run for form in forms])
            self.wick("inject", "--embed-symbols", "--symfs", self.folder, "-i", "perf.data", "-o", f"{run:x}.data")
        (self.folder / "tmp" / MAP).unlink()
        runs = ("7f9ba8000a08.data", "7f1ca8000a08.data")
        lasting = ["long A$$Lambda$1.run(long)", "LA$$Lambda$2;run"]
        self.assertEqual(set(self.names("-i", *runs)), {*lasting, "py::f:/0x10/7f9ba8000a08", "py::f:/0x10/7f1ca8000a08"})
        compared = self.wick("diff", *runs).out
        self.assertEqual([compared.count(name) for name in lasting], [1, 1], compared)

    def test_functions_that_have_moved_match_between_the_sides(self) -> None:
        meeting = [
            ("JS:parse /old/a.js:12:3", "JS:parse /new/a.js:15:3"),
            ("JS:scan file:///app/a.mjs:1:1", "JS:scan file:///app/a.mjs:2:1"),
            ("JS: /old/a.js:7:9", "JS: /new/a.js:7:9"),
            ("JS: /app/b.js:7:9", "JS: /app/b.js:8:9"),
            ("py::load:/old/a.py", "py::load:/new/a.py"),
        ]
        apart = [
            ("JS: /app/c.js:7:9", "JS: /app/c.js:8:10"),
            ("JS: /app/d.js:1:9", "JS: /app/d.js:2:9"),
            ("JS: /app/d.js:5:9", "JS: /app/d.js:6:9"),
            ("JS:get /app/a.js:10:3", "JS:get /app/a.js:21:3"),
            ("JS:get /app/a.js:20:3", "JS:get /app/a.js:31:3"),
            ("JS:emit /app/a.js:40:3", "JS:emit /app/b.js:40:3"),
            ("Lcom/old/A;::run", "Lcom/new/A;::run"),
        ]
        for side, names in zip(("old.data", "new.data"), zip(*meeting, *apart)):
            self.put(MAP, b"".join(line(at, 1, name.replace("JS:", "JS:*")) for at, name in enumerate(names)))
            self.save(self.begin(has_dump=False), [(10 + at + (side == "new.data"), at) for at in range(len(names))])
            self.wick("inject", "--embed-symbols", "--symfs", self.folder, "-i", "perf.data", "-o", side)
        compared = self.wick("diff", "old.data", "--vs", "new.data")
        self.assertIn("matching 5 functions", compared.err)
        self.wick("flame", "--diff", "old.data", "--vs", "new.data", "-o", "both.folded")
        for text in (compared.out, (self.folder / "both.folded").read_text()):
            for pair in meeting + apart:
                shown = [text.count(name.replace(";", ":") if text != compared.out else name) for name in pair]
                self.assertEqual(shown, [pair in apart, 1], (pair, text))

    def test_a_function_s_tiers_are_compared_as_one(self) -> None:
        tiers = ("JS:~", "JS:^", "JS:*", "JS:o+'", "LazyCompile:*")
        self.put(MAP, b"".join(line(at, 1, f"{tier}handle /a.js:1:2") for at, tier in enumerate(tiers)))
        for side, places in (("old.data", (0, 1, 1, 2)), ("new.data", (2, 2, 3, 4))):
            self.save(self.begin(has_dump=False), list(enumerate(places, 10)))
            self.wick("inject", "--embed-symbols", "--symfs", self.folder, "-i", "perf.data", "-o", side)
        compared = self.wick("diff", "old.data", "--vs", "new.data").out
        self.assertEqual(re.findall(r"(\S+%) .* (\S*handle)", compared), [("+0.0%", "JS:handle")], compared)
        self.wick("flame", "--diff", "old.data", "-i", "new.data", "-o", "both.folded")
        self.assertRegex((self.folder / "both.folded").read_text(), r"\A[^\n]*JS:handle /a.js:1:2 (\d+) \1\n\Z")
        self.assertIn("JS:^handle", self.wick("diff", "old.data", "new.data").out, "perf's table has perf's names")

    def test_a_compared_run_that_has_lost_its_map_is_named(self) -> None:
        for time_of_sample, run in enumerate(("a.data", "b.data", "c.data"), 10):
            self.put(MAP, b"" if run == "b.data" else line(0, 1, "work"))
            self.save(self.begin(has_dump=False), [(time_of_sample, 0)])
            self.wick("inject", "--embed-symbols", "--symfs", self.folder, "-i", "perf.data", "-o", run)
        self.assertIn("no names in b.data, unlike", self.wick("diff", "a.data", "b.data", "--vs", "c.data").err)
        self.assertNotIn("unlike", self.wick("diff", "a.data", "--vs", "c.data").err)

    def test_a_list_of_symbols_may_be_spelt_freely_too(self) -> None:
        self.put(MAP, line(0, 1, "a b") + line(1, 1, "c") + line(2, 1, "d"))
        self.save(self.begin(has_dump=False), [(10, 0), (11, 1), (12, 2)])
        listed = self.put("list", b"\xef\xbb\xbfa b \t\r\n\r\nd")
        self.assertEqual(self.names("--symbols", f"file://{listed}"), ["a b", "d"])

    def test_a_last_line_without_an_end_is_doubted_or_left_out(self) -> None:
        self.save(self.begin(has_dump=False), [(10, 0)])
        last = line(0, 0x10, "maybe_cut").rstrip()
        self.put(MAP, last)
        self.assertEqual(self.names(), ["maybe_cut"])
        self.assertIn("may be cut short", self.notices())
        self.put(MAP, last.rjust(4096, b"\n"))  # where a stream's buffer ends
        self.assertEqual(self.names(), ["?"])

    def test_a_child_s_own_map_goes_before_its_parent_s(self) -> None:
        self.put(MAP, line(0, 0x10, "shared") + line(0x10, 0x10, "of_parent"))
        self.put("perf-78.map", line(0x10, 0x10, "of_child"))
        writer = self.begin(has_dump=False)
        self.fork(writer, 78, 5)
        self.save(writer, [(10, 0, 78), (11, 0x10, 78), (12, 0x10)])
        self.assertEqual(self.names(), ["shared", "of_child", "of_parent"])

    def test_a_child_from_before_the_recording(self) -> None:
        """Only 78 and 79 have memory where their parent has, and a map of their own. 79 is described first."""
        writer = self.begin(has_dump=False)
        parent, size, made_up = 90, 1 << 20, 1 << 13
        self.put(f"perf-{parent}.map", line(0, 0x10, "shared") + line(0x10, 0x10, "of_parent"))
        memory = {79: (-4096, size + 4096), parent: (0, size), 78: (0, size), 80: (-4096, size), 81: (0, size), 82: (0, size)}
        for pid, (offset, length) in memory.items():
            maker = 1 if pid in (parent, 82) else parent
            writer.add(7, made_up, writer.pack("4IQ", pid, maker, pid, maker, 0), pid, 0)
            writer.map(pid, CODE + offset, length, "//anon", time=0)
            if pid not in (parent, 81):
                self.put(f"perf-{pid}.map", line(0x10, 0x10, "of_child"))
        self.save(writer, [(10, 0x10, 78), *((11 + pid, 0, pid) for pid in range(78, 83))])
        expected = ["of_child", "shared", "shared", "?", "?", "?"]
        self.assertEqual(self.names(), expected)
        self.wick("inject", "--embed-symbols", "--symfs", self.folder, "-i", "perf.data", "-o", "kept.data")
        shutil.rmtree(self.folder / "tmp")
        self.assertEqual(self.names("-i", "kept.data"), expected)

    def test_a_copy_of_a_map_is_of_the_last_program_with_its_pid(self) -> None:
        self.put(MAP, line(0, 0x10, "second"))
        writer = self.begin(has_dump=False)
        self.run_program(writer, PID, 20)
        self.save(writer, [(10, 0), (30, 0)])
        self.assertEqual(self.names(), ["?", "second"])
        self.assertIn("another program with the same pid", self.notices())

    def test_a_map_that_may_not_be_read_may_be_a_leftover(self) -> None:
        self.put(MAP, line(0, 0x10, "old")).chmod(0)
        self.save(self.begin(has_dump=False), [(10, 0)])
        self.folder.chmod(0o777)
        reader = shutil.copy(PERFWICK, self.folder / "perfwick")
        told = self.call(reader, "script", "-f", "--symfs", self.folder, user=None if os.geteuid() else 65534).err
        self.assertRegex(told, "may not be read; run as the user .* an earlier one with its pid has left the file")

    def test_the_notice_names_the_runtime_s_flag(self) -> None:
        flags = {"/bin/node": "--perf-prof", "/jdk/libjvm.so": "DumpPerfMapAtExit", "/x": "perf-PID"}
        for path, flag in flags.items():
            writer = self.begin(has_dump=False)
            writer.map(PID, 0x1000, 0x1000, path, time=2)
            self.save(writer, [(10, 0)])
            self.assertIn(flag, self.notices())


class RealFolder(GeneratedCase):
    """The map has the test's own pid, which no runtime can have meanwhile."""

    def setUp(self) -> None:
        super().setUp()
        self.map = Path(f"/tmp/perf-{os.getpid()}.map")
        self.addCleanup(self.map.unlink, missing_ok=True)
        self.map.write_bytes(line(0, 0x10, "named"))
        writer, born = self.begin(has_dump=False), time.monotonic_ns() - SECOND
        self.run_program(writer, os.getpid(), born)
        self.save(writer, [(born + 1, 0, os.getpid())])

    def test_a_map_that_is_older_than_its_process_is_not_used(self) -> None:
        self.assertEqual(read_samples(self)[0].functions, ["named"])
        os.utime(self.map, (0, time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) - 60))
        self.assertEqual(read_samples(self)[0].functions, ["[unknown]"])
        self.assertIn("earlier one with the same pid", self.wick("script").err)

    def test_another_user_s_map_is_doubted(self) -> None:
        if os.geteuid():
            self.skipTest("only root can give a file away")
        os.chown(self.map, 12345, 12345)
        self.assertEqual(read_samples(self)[0].functions, ["named"])
        self.assertIn("another user's file", self.wick("script").err)
