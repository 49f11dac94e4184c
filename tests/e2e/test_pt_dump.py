"""What reads a recording with Intel PT and makes no samples of it: -D, --stats and the lists."""

import os
import random
import re
import tarfile
from pathlib import Path

from harness import FIXTURES, PERFWICK, Case, Word, new_perf, old_perf
from perfdata import Field
from perfdata_writer import Form
from programs import build
from raw_traces import FIELDS, PSB, TraceWriter
from readelf import describe

FOLDER = FIXTURES / "intel-pt"
RECORDINGS = [*sorted(FOLDER.glob("*.data")), FOLDER / "guest/host/data", FOLDER / "guest-injected/data"]
FEATURE, EVENT_DESC = 80, 12
FILTER = b"filter 0x10/0x20@/bin/sh"
# perf names addresses after whichever kernel runs.
NO_NAMES = ["-F", "-ip,-sym,-symoff,-dso,-comm,-event"]


def packets(dump: str) -> list[str]:
    return re.findall(r"^\.  [0-9a-f]{8}: .*", dump, re.MULTILINE)


def noise(seed: int) -> bytes:
    """Every header, each time with other bytes after it. A PSB now and then ends a block."""
    source = random.Random(seed)
    prefixes = (b"", b"\x02", b"\x99", b"\x02\xc3")
    headers = [prefix + bytes([byte]) for prefix in prefixes for byte in range(256)]
    source.shuffle(headers)
    return b"".join(
        header + tail + bytes(10)
        for header in headers
        for tail in (source.randbytes(10), source.randbytes(2), b"\xff" * 12, PSB)
    )


class Dump(Case):
    def assert_as_perf(self, command: str, path: Word, *more: Word) -> str:
        words = [command, "-D", "-f", "-i", path, *more]
        ours, theirs = self.wick(*words).out, self.call(new_perf(), *words).out
        # The hint about --header has our own words, and a pipe's events have their last names.
        ours, theirs = (re.sub(r"\A#.*|# event : name = [^=]*", "", text) for text in (ours, theirs))
        for number, lines in enumerate(zip(ours.split("\n"), theirs.split("\n"), strict=False), 1):
            self.assertEqual(*lines, f"line {number} of {path}")
        self.assertEqual(len(ours), len(theirs))
        return ours

    def save(self, out: TraceWriter) -> Path:
        (path := self.folder / "perf.data").write_bytes(bytes(out))
        return path

    def test_fixtures_as_perf(self) -> None:
        for path in RECORDINGS:
            self.assertTrue(packets(self.assert_as_perf("script", path)))
            self.assert_as_perf("report", path)

    def test_no_itrace_hides_the_packets(self) -> None:
        for command in ("script", "report"):
            self.assertFalse(packets(self.assert_as_perf(command, FOLDER / "basic.data", "--no-itrace")))

    def test_packets_as_old_perf(self) -> None:
        for path in RECORDINGS:
            dumps = (self.call(tool, "script", "-D", "-f", "-i", path).out for tool in (PERFWICK, old_perf()))
            self.assertEqual(*(packets(re.sub(r" IF:\d", "", dump)) for dump in dumps))

    def test_real_recordings_as_perf(self) -> None:
        if not os.environ.get("PERFWICK_CORPUS"):
            self.skipTest("PERFWICK_CORPUS does not name a folder of public recordings")
        for name in ("perf.data.intel_pt-4.14", "perf.data.piped.intel_pt-4.14"):
            path = Path(os.environ["PERFWICK_CORPUS"], "quipper", name).resolve()
            self.assertGreater(len(packets(self.assert_as_perf("script", path, *NO_NAMES))), 50000)

    def test_every_packet_and_damage_as_perf(self) -> None:
        out = TraceWriter()
        out.settings()
        out.piece(noise(1))
        out.piece(b"")
        for block in (b"\x02\x63\x04", b"\x02\x63\x81"):
            out.piece(b"".join(block + bytes([byte]) + b"\x0c" * 24 + PSB for byte in range(256)))
        for cut in (PSB[:8], b"\x19\x01\x02\x03\x04\x05\x06", b"\x02", b"\x07\x01"):
            out.piece(cut.rjust(8, b"\x06"))
        names = {line[62:].split()[0] for line in packets(self.assert_as_perf("script", self.save(out)))}
        self.assertEqual(len(names), 31, names)

    def test_settings_of_every_age_as_perf(self) -> None:
        for filters, words in ((b"", 10), (b"", 15), (b"", 16), (b"", 17), (FILTER, None)):
            out = TraceWriter()
            out.settings(filters, words=words)
            self.assertIn("Per-cpu maps", self.assert_as_perf("script", self.save(out)))

    def test_sampled_traces_as_perf(self) -> None:
        out = TraceWriter(fields=FIELDS | Field.AUX)
        out.settings()
        for time, data in enumerate((PSB, b"", PSB + b"\x06"), 1):
            out.sampled_trace(time, data)
        self.assertEqual(len(packets(self.assert_as_perf("script", self.save(out), *NO_NAMES))), 3)

    def test_a_pipe_gives_what_a_file_does(self) -> None:
        dumps = []
        for form in (Form(), Form(is_pipe=True)):
            out = TraceWriter(form)
            out.settings()
            for seed in range(4):
                out.piece(noise(seed), cpu=seed % 2)
            self.save(out)
            dumps.append(packets(self.wick("script", "-D").out))
        dumps.append(packets(self.call("sh", "-c", 'cat perf.data | "$0" script -D', PERFWICK).out))
        self.assertEqual(b"".join(bytes.fromhex(line[13:62]) for line in dumps[0]).count(noise(3)), 1)
        self.assertTrue(dumps[0] == dumps[1] == dumps[2])

    def test_a_piece_that_is_cut_short_is_shown_as_far_as_it_goes(self) -> None:
        out = TraceWriter(Form(is_pipe=True))
        out.settings()
        out.piece(PSB * 3)
        (self.folder / "perf.data").write_bytes(bytes(out)[:-16])
        result = self.attempt("script", "-D")
        self.assert_refused(result, "cut short in the middle of trace data")
        self.assertEqual(len(packets(result.out)), 2)

    def test_a_filter_longer_than_its_record(self) -> None:
        out = TraceWriter()
        out.settings(FILTER, words=19)
        self.save(out)
        self.assert_refused(self.attempt("script", "-D"), "too short|damaged")


class Lists(Case):
    def test_counts_and_events_as_perf(self) -> None:
        for path in RECORDINGS:
            for words in (["report", "--stats"], ["evlist"], ["buildid-list"], ["buildid-list", "-H"]):
                words += ["-f", "-i", str(path)]
                self.assertEqual(self.wick(*words).out, self.call(new_perf(), *words).out, words)

    def test_a_trace_may_hit_whatever_is_mapped(self) -> None:
        binary = describe(build("shares.c"))
        for form in (Form(), Form(is_pipe=True)):
            out = TraceWriter(form)
            out.settings()
            out.map(7, 0x400000, 0x10000, str(binary.path), binary.build_id)
            out.piece(PSB)
            (self.folder / "perf.data").write_bytes(bytes(out))
            listed = self.wick("buildid-list", "-H").out
            self.assertEqual(listed.split(), [binary.build_id.hex(), str(binary.path)])
            self.wick("archive")
            with tarfile.open(self.folder / "perf.data.tar.bz2") as archive:
                self.assertIn(binary.build_id.hex()[2:], " ".join(archive.getnames()))


class Names(Case):
    def test_a_pipe_may_name_its_events_before_it_declares_them(self) -> None:
        """perf 4.14 did."""
        out = TraceWriter(Form(is_pipe=True))
        (event,) = out.events
        attr, name = out.attr(event), b"intel_pt//".ljust(16, b"\0")
        names = out.pack("II", 1, len(attr)) + attr + out.pack("II", len(event.ids), len(name)) + name
        feature = out.framed(FEATURE, 0, out.words(EVENT_DESC) + names + out.words(*event.ids))
        out.end_round()
        (self.folder / "perf.data").write_bytes(bytes(out)[:16] + feature + bytes(out)[16:])
        self.assertEqual(self.wick("evlist").out, "intel_pt//\n")
