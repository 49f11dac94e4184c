"""The order of a report's rows is that of a plain sort, however many tie."""

from collections import Counter
from random import Random

from harness import Case
from perfdata import Entry, Event, Field
from perfdata_writer import Form, Writer

BINARIES = {"a.so": 0x10_0000, "b.so": 0x20_0000, "c.so": 0x30_0000}
COMMANDS = {100: "second", 101: "first", 102: "third"}


class Ties(Case):
    def write(self, seed: int, favourite: tuple[int, str]) -> Counter[tuple[str, str, int]]:
        random, counts = Random(seed), Counter[tuple[str, str, int]]()
        writer = Writer(Form(), Event(Field.IP | Field.TID | Field.TIME | Field.PERIOD))
        for tid, command in COMMANDS.items():
            writer.name(tid, command)
            for binary, start in BINARIES.items():
                writer.map(tid, start, 0x10_0000, f"/missing/{binary}")
        for _ in range(4000):
            anyone = (random.choice(list(COMMANDS)), random.choice(list(BINARIES)))
            tid, binary = favourite if random.random() < 0.7 else anyone
            offset = random.randrange(1, 5000)
            writer.sample(tid, 1000, Entry(BINARIES[binary] + offset), [])
            counts[COMMANDS[tid], binary, offset] += 1
        (self.folder / "perf.data").write_bytes(bytes(writer))
        return counts

    def test_unnamed_addresses(self) -> None:
        for seed, favourite in enumerate([(101, "a.so"), (100, "b.so"), (102, "c.so")]):
            counts = self.write(seed, favourite)
            with self.subTest(favourite):
                lines = self.wick("report", "--stdio", "-q", "-F", "overhead,comm,dso,sym").out.splitlines()
                rows = [line.split() for line in lines if line.strip()]
                self.assertEqual(
                    [(command, binary, int(offset, 16)) for _, command, binary, _, offset in rows],
                    sorted(counts, key=lambda row: (-counts[row], row)),
                )
