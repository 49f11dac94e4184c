"""Stored recordings read as perf read them. These tests need neither perf nor the right to sample."""

import re
import shlex
import subprocess

from harness import FIXTURES, Case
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


class OtherArchitectures(Case):
    def compare(self, architecture: str, name: str) -> None:
        """perf 6.1 has narrower columns and offsets in chains, and it knew the kernel and tracepoints."""
        folder = FIXTURES / architecture
        words = ["script", "--no-inline", "-f", "--symfs", str(folder / "symfs")]
        texts = self.wick(*words, "-i", folder / f"{name}.data").out, (folder / f"{name}.txt").read_text()
        differences = re.compile(r" \S+ \(\[kernel.*|^\t +[0-9a-f]{1,7} |( s\w+:\w+:) .*")
        ours, theirs = (
            [differences.sub(r"\1", line).split() for line in text.splitlines()] for text in texts
        )
        self.assertEqual(ours, theirs)

    def test_arm64(self) -> None:
        for name in ("fp", "dwarf", "zstd", "tracepoint"):
            with self.subTest(name):
                self.compare("arm64", name)

    def test_big_endian(self) -> None:
        for name in ("fp", "zstd", "tracepoint"):
            with self.subTest(name):
                self.compare("s390x", name)

    def test_stacks_of_an_unknown_architecture_are_explained(self) -> None:
        result = self.wick("script", "-f", "-i", FIXTURES / "s390x/dwarf.data")
        self.assertRegex(result.err, "100.0% of the stacks have no callers, because only x86-64 and arm64")
