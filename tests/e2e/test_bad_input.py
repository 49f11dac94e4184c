"""Whatever is wrong with a recording or a command line, the answer is one line and a failing status."""

import bz2
import gzip
import lzma
import random
import signal
import struct
import subprocess

from harness import FIXTURES, PERFWICK, Case

READERS = ("script", "report", "flame")
FILE = (FIXTURES / "x86_64/fp.data").read_bytes()
PIPE = (FIXTURES / "perfwick-0.1/dwarf-pipe.data").read_bytes()
COMPRESSED = (FIXTURES / "x86_64/dwarf-zstd.data").read_bytes()
SYMFS = FIXTURES / "x86_64/symfs"
DATA_START, DATA_SIZE = struct.unpack_from("<QQ", FILE, 40)


def patched(data: bytes, offset: int, patch: bytes) -> bytes:
    return data[:offset] + patch + data[offset + len(patch) :]


class Recordings(Case):
    def assert_unreadable(self, data: bytes, cause: str) -> None:
        (self.folder / "bad.data").write_bytes(data)
        for command in READERS:
            with self.subTest(command=command, size=len(data)):
                words = ["-q"] if command == "flame" else []
                self.assert_refused(
                    self.attempt(command, "-i", "bad.data", "--symfs", SYMFS, *words),
                    f"bad.data: .*({cause})",
                )

    def test_missing(self) -> None:
        for command in READERS:
            self.assert_refused(self.attempt(command), "perf.data: No such file")
            self.assert_refused(self.attempt(command, "-i", "."), "directory")
        self.assertEqual(self.files(), [])

    def test_empty(self) -> None:
        self.assert_unreadable(b"", "empty")

    def test_foreign(self) -> None:
        for data in (b"x", b"just some text\n" * 50, (SYMFS / "tmp/fixture/child").read_bytes()):
            self.assert_unreadable(data, "not a perf.data recording")

    def test_truncated_file(self) -> None:
        for size in (
            8,
            50,
            110,
            DATA_START + 4,
            DATA_START + DATA_SIZE - 4,
            DATA_START + DATA_SIZE,
            len(FILE) - 1,
        ):
            self.assert_unreadable(FILE[:size], "cut short|ends inside")

    def test_truncated_pipe(self) -> None:
        for size in (12, 16, 30, len(PIPE) - 3):
            self.assert_unreadable(PIPE[:size], "cut short|ends inside|ends before")

    def test_damaged_header(self) -> None:
        for offset in (8, 16, 24, 32, 40):
            self.assert_unreadable(patched(FILE, offset, struct.pack("<Q", 2**60 + 1)), "damaged")

    def test_record_of_no_size(self) -> None:
        self.assert_unreadable(patched(FILE, DATA_START + 6, b"\0\0"), "damaged")

    def test_periods_that_overflow(self) -> None:
        (attr,) = struct.unpack_from("<Q", FILE, 24)
        (self.folder / "perf.data").write_bytes(patched(FILE, attr + 16, struct.pack("<Q", 2**63)))
        for words in (["report"], ["flame", "-o", "perf.svg"]):
            self.assert_refused(self.attempt(*words, "-q", "--symfs", SYMFS), "periods add up to more than")

    def test_damaged_compression(self) -> None:
        self.assert_unreadable(patched(COMPRESSED, COMPRESSED.index(b"\x28\xb5\x2f\xfd"), b"none"), "damaged")

    def test_scattered_damage_never_crashes(self) -> None:
        chance = random.Random(1)
        for turn in range(90):
            data = bytearray((FILE, PIPE, COMPRESSED)[turn // 30])
            for _ in range(4):
                data[chance.randrange(len(data))] = chance.choice((0, 255, chance.randrange(256)))
            (self.folder / "perf.data").write_bytes(data)
            result = self.attempt(READERS[turn % 3], "--symfs", SYMFS)
            self.assertIn(result.status, (0, 1), f"turn {turn}: {result.err}")
            self.assertRegex(
                result.err, r"\A(perfwick: .*\n)+\Z" if result.status else r"\A(perfwick: .*\n)*\Z"
            )

    def test_packed_recordings(self) -> None:
        for packer, name in ((gzip, "gzip"), (lzma, "xz"), (bz2, "bzip2")):
            self.assert_unreadable(packer.compress(FILE), f"packed by {name}; unpack")

    def test_a_script_s_own_pipe_in_place_of_perf_data(self) -> None:
        (self.folder / "perf.data").write_bytes(FILE)
        for command in (*READERS, "annotate", "evlist", "repair", "stat report"):
            result = self.start("sh", "-c", f'echo text | "$0" {command}', PERFWICK).finish()
            self.assert_refused(result, "without -i perf.data, a pipe comes first: cannot read standard input")

    def test_a_file_recording_in_a_pipe(self) -> None:
        source = self.start("cat", FIXTURES / "x86_64/fp.data", stdout=subprocess.PIPE).process.stdout
        self.assert_refused(self.attempt("script", stdin=source), "name the file with -i")


class Output(Case):
    def setUp(self) -> None:
        super().setUp()
        (self.folder / "perf.data").write_bytes(FILE)

    def test_full_disk(self) -> None:
        with open("/dev/full", "wb") as full:
            for words in (["script"], ["report"], ["flame", "-o", "-"]):
                self.assert_refused(self.attempt(*words, "--symfs", SYMFS, stdout=full), "No space left")

    def test_a_reader_that_leaves_is_no_cause_for_a_message(self) -> None:
        reader = self.start("true", stdin=subprocess.PIPE).process
        reader.wait()
        result = self.start(PERFWICK, "script", "--symfs", SYMFS, stdout=reader.stdin).finish()
        self.assertEqual((result.status, result.err), (-signal.SIGPIPE, ""))


class CommandLines(Case):
    def test_unknown_flags(self) -> None:
        self.assert_refused(self.attempt("recrod"), "unknown command 'recrod'")
        self.assert_refused(self.attempt("--nonsense"), "unknown option")
        for command in ("profile", "record", *READERS):
            for flag in ("--nonsense", "-Y"):
                self.assert_refused(self.attempt(command, flag, "--", "true"), f"unknown option {flag}")

    def test_mistakes_get_advice(self) -> None:
        (self.folder / "run.data").touch()
        for words, advice in {
            "reprot": "did you mean 'report'",
            "fleet psuh": "did you mean 'push'",
            "profile --offcpu": "did you mean --off-cpu",
            "report --no-childern": "did you mean --no-children",
            "profile -g": "stacks are always recorded",
            "profile --wall": "--off-cpu records",
            "script --url x": "a fleet is read by report",
            "probe": "-e uprobe:",
            "lock": "profile --off-cpu",
            "annotate run.data": "named with -i",
        }.items():
            self.assert_refused(self.attempt(*words.split()), advice)

    def test_flags_of_perf_s_are_not_ignored(self) -> None:
        for command, flag in (
            ("record", "--off-cpu-thresh"),
            ("record", "--aio"),
            ("report", "--total-cycles"),
            ("script", "--gen-script"),
        ):
            self.assert_refused(
                self.attempt(command, flag, "--", "true"), f"perf's option {flag} is not supported"
            )

    def test_bad_values_for_recording(self) -> None:
        for line, cause in (
            ("-F 0", "'0'"),
            ("-F fast", "'fast'"),
            ("-c -1", "'-1'"),
            ("-F 9 -c 9", "give one"),
            ("-m 3X", "'3X'"),
            ("-m 1 --call-graph dwarf", "too small"),
            ("-e nonsense", "'nonsense'"),
            ("-e cpu-clock:x", "modifier"),
            ("--call-graph lbr,8", "'lbr,8'"),
            ("--call-graph dwarf,99999", "'99999'"),
            ("-p one", "one"),
        ):
            for command in ("record", "profile"):
                with self.subTest(f"{command} {line}"):
                    self.assert_refused(self.attempt(command, *line.split(), "--", "touch", "ran"), cause)
        self.assert_refused(self.attempt("record", "-z99", "--", "touch", "ran"), "'99'")
        self.assertEqual(self.files(), [])

    def test_bad_values_for_reading(self) -> None:
        (self.folder / "perf.data").write_bytes(FILE)
        for line, cause in (
            ("script -F nonsense", "nonsense"),
            ("script -F +addr", "addr"),
            ("script --max-stack", "needs a value"),
            ("script --ns=1", "takes no value"),
            ("script --time 5,1", "5,1"),
            ("script --cpu x", "x"),
            ("script --symfs none", "not a folder"),
            ("script --kallsyms none", "none"),
            ("script other.data", "named with -i"),
            ("report -s nonsense", "nonsense"),
            ("report -g nonsense", "nonsense"),
            ("report --percent-limit 101", "'101'"),
            ("report --show", "could be any of"),
            ("flame -o graph.png", ".html or .svg"),
            ("flame -e cycles", "only of cpu-clock:u"),
            ("flame --comms none", "pass the filters"),
        ):
            with self.subTest(line):
                result = self.attempt(*line.split())
                self.assert_refused(result, cause)
                self.assertEqual(result.out, "")

    def test_help(self) -> None:
        self.assertRegex(self.wick("--version").out, r"\Aperfwick version \d+\.\d+\.\d+\n\Z")
        for command in ("profile", "record", *READERS):
            self.assertRegex(self.wick("--help").out, rf"\n  {command} ")
            self.assertIn(f"usage: perfwick {command} ", self.wick(command, "--help").out)
            self.assertEqual(self.wick("help", command), self.wick(command, "-h"))
