"""Stored recordings read as perf read them. These tests need neither perf nor the right to sample."""

import re
import shlex
import struct
import subprocess
from collections.abc import Iterator
from pathlib import Path

from harness import FIXTURES, Case, Word, new_perf
from perf_text import comparable

SYMFS = FIXTURES / "x86_64/symfs"


class Transcripts(Case):
    def replay(self, name: str, command: str = "") -> None:
        _, *parts = re.split(r"^\$ (.*)\n", (FIXTURES / f"{name}.transcript").read_text(), flags=re.MULTILINE)
        chosen = [(line, text) for line, text in zip(parts[::2], parts[1::2]) if line.startswith(command)]
        self.assertTrue(chosen)
        for line, expected in chosen:
            with self.subTest(line):
                result = self.wick(
                    *shlex.split(line), "-f", "-i", FIXTURES / f"{name}.data", "--symfs", SYMFS
                )
                self.assertEqual(comparable(result.out), comparable(expected))

    def test_options_of_script(self) -> None:
        self.replay("x86_64/fp", "script")

    def test_options_of_report(self) -> None:
        self.replay("x86_64/fp", "report")

    def test_compressed_pipe(self) -> None:
        self.replay("x86_64/flat-zstd-pipe")

    def test_compressed_stack_copies(self) -> None:
        self.replay("x86_64/dwarf-zstd")

    def test_two_events_with_many_fields(self) -> None:
        self.replay("x86_64/fields")

    def test_own_file(self) -> None:
        self.replay("perfwick-0.1/file")

    def test_own_compressed_live_file(self) -> None:
        self.replay("perfwick-0.1/live-zstd")

    def test_own_pipe(self) -> None:
        self.replay("perfwick-0.1/dwarf-pipe")


class Sources(Case):
    def test_standard_input(self) -> None:
        recording = FIXTURES / "x86_64/flat-zstd-pipe.data"
        expected = self.wick("script", "-f", "-i", recording).out
        self.assertIn("cpu-clock", expected)
        for words in ("", "-i -"):
            source = self.start("cat", recording, stdout=subprocess.PIPE).process.stdout
            self.assertEqual(self.wick("script", *words.split(), stdin=source).out, expected)

    def test_header(self) -> None:
        for command in ("script", "report"):
            words = [command, "-f", "-i", str(FIXTURES / "x86_64/fp.data")]
            header = self.wick(*words, "--header-only").out
            for line in ("hostname : fixture", "perf version : 7.3.8", "arch : x86_64", "nrcpus online : 2"):
                self.assertIn(f"# {line}\n", header)
            self.assertNotRegex(header, r"(?m)^[^#]")
            whole = self.wick(*words, "--header").out
            self.assertTrue(whole.startswith(header))
            self.assertRegex(whole[len(header) :], r"(?m)^[^#].*child")


def load_bias(binary: Path) -> int:
    """The address minus the file offset in a 64-bit program's executable segment."""
    image = binary.read_bytes()
    order = "<>"[image[5] - 1]
    table, size, count = struct.unpack_from(f"{order}32xQ14xHH", image)
    segments = (struct.unpack_from(f"{order}IIQQ", image, table + i * size) for i in range(count))
    (bias,) = (address - offset for kind, flags, offset, address in segments if kind == 1 and flags & 1)
    return int(bias)


class OtherArchitectures(Case):
    def recordings(self) -> Iterator[tuple[Path, list[Word]]]:
        for architecture in ("arm64", "s390x"):
            for name in ("fp", "dwarf", "zstd", "tracepoint"):
                path = FIXTURES / architecture / f"{name}.data"
                yield path, ["script", "--no-inline", "-f", "--symfs", path.parent / "symfs", "-i", path]

    def test_the_text_of_the_recording_machine(self) -> None:
        """That was perf 6.1, which has 5 columns for a pid and file offsets in chains."""
        for path, words in self.recordings():
            with self.subTest(str(path.relative_to(FIXTURES))):
                bias = load_bias(path.parent / "symfs/opt/chain")
                text = path.with_suffix(".txt").read_text()
                text = re.sub(r"(?m)^( *chain )", r"\1  ", text)
                text = re.sub(
                    r"(?m)^\t(.{16})(?= .* \(/opt/chain\)$)", lambda m: f"\t{int(m[1], 16) + bias:16x}", text
                )
                self.assertEqual(self.wick(*words).out, text)

    def test_the_text_of_the_reference(self) -> None:
        for path, words in self.recordings():
            for more in ([], ["-F", "+uregs"]) if path.stem == "dwarf" else ([],):
                with self.subTest(f"{path.relative_to(FIXTURES)} {more}"):
                    self.assertEqual(self.wick(*words, *more).out, self.call(new_perf(), *words, *more).out)

    def test_embedded_rows_replace_the_binary(self) -> None:
        for folder in (FIXTURES / "arm64", FIXTURES / "s390x"):
            original: list[Word] = ["-f", "--symfs", folder / "symfs", "-i", folder / "dwarf.data"]
            self.wick("inject", "--embed-symbols", *original, "-o", folder.name)
            self.assertEqual(self.wick("script", "-i", folder.name).out, self.wick("script", *original).out)

    def test_stacks_of_an_unknown_architecture_are_explained(self) -> None:
        data = (FIXTURES / "s390x/dwarf.data").read_bytes()
        (self.folder / "perf.data").write_bytes(data.replace(b"s390x\0", b"sparc\0"))
        notice = "100.0% of the stacks have no callers, because only x86-64, arm64 and s390x"
        self.assertIn(notice, self.wick("script").err)
