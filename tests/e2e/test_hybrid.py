"""An event that was recorded once for each kind of core can be seen as one."""

from dialects import CODE, HARDWARE, PLAIN, Dialect, DialectCase
from perfdata_writer import Form

CORE, ATOM, RAW = 4, 10, 4
HYBRID_TOPOLOGY = 30


class Hybrid(DialectCase):
    def record(self, *events: tuple[str, int, int], topology: tuple[str, ...] = ()) -> None:
        """Each event has a name, a type and a config, and one sample with a period of 1, 10, 100..."""
        attrs = [PLAIN._replace(config=config, ids=(11 + n,)) for n, (_, _, config) in enumerate(events)]
        writer = Dialect(Form(), *attrs)
        writer.types = [kind for _, kind, _ in events]
        writer.name_events(*(name for name, _, _ in events))
        pmus = b"".join(writer.string(pmu) + writer.string(str(cpu)) for cpu, pmu in enumerate(topology))
        writer.features[HYBRID_TOPOLOGY] = writer.pack("I", len(topology)) + pmus
        writer.name(7, "task")
        for number in range(len(events)):
            writer.hit(10**number, CODE, event=number)
        self.save(writer)

    def record_two_events(self) -> None:
        self.record(
            *(
                (f"{pmu}/{name}/P", HARDWARE, kind << 32 | config)
                for config, name in enumerate(("cycles", "instructions"))
                for pmu, kind in (("cpu_atom", ATOM), ("cpu_core", CORE))
            )
        )

    def tables(self, *options: str) -> list[tuple[str, int]]:
        lines = self.wick("report", *options).out.splitlines()
        names = [line.split("'")[1] for line in lines if line.startswith("# Samples:")]
        counts = [int(line.split()[-1]) for line in lines if line.startswith("# Event count")]
        return list(zip(names, counts, strict=True))

    def drawn(self, *options: str) -> int:
        self.wick("flame", "-o", "graph.folded", *options)
        return sum(int(line.split()[-1]) for line in (self.folder / "graph.folded").read_text().splitlines())

    def test_report_shows_them_apart_and_says_how_not_to(self) -> None:
        self.record_two_events()
        self.assertEqual([count for _, count in self.tables()], [1, 10, 100, 1000])
        self.assertRegex(self.wick("report").err, "cpu_atom/cycles/P and cpu_core/cycles/P .*--hybrid-merge")

    def test_report_merges(self) -> None:
        self.record_two_events()
        self.assertEqual(self.tables("--hybrid-merge"), [("cycles:P", 11), ("instructions:P", 1100)])
        self.assertNotIn("--hybrid-merge", self.wick("report", "--hybrid-merge").err)
        self.assertEqual(
            self.tables("--hybrid-merge", "-i", "perf.data", "-i", "perf.data"),
            [("cycles:P", 22), ("instructions:P", 2200)],
        )

    def test_flame_merges_unless_one_kind_is_named(self) -> None:
        self.record_two_events()
        self.assertEqual(self.drawn(), 11)
        self.assertEqual(self.drawn("-e", "instructions"), 1100)
        self.assertEqual(self.drawn("-e", "cpu_core/cycles"), 10)

    def test_three_kinds_of_another_maker(self) -> None:
        pmus = ("little", "middle", "big")
        self.record(*((f"{pmu}/stall_frontend/", 8 + n, 0x23) for n, pmu in enumerate(pmus)), topology=pmus)
        self.assertEqual(self.tables("--hybrid-merge"), [("stall_frontend", 111)])

    def test_events_whose_names_were_lost(self) -> None:
        self.record(("", HARDWARE, CORE << 32), ("", HARDWARE, ATOM << 32))
        self.assertEqual(self.tables("--hybrid-merge"), [("cycles", 11)])

    def test_an_event_given_twice_counts_once(self) -> None:
        pair = ("cpu_core/cycles/", HARDWARE, CORE << 32), ("cpu_atom/cycles/", HARDWARE, ATOM << 32)
        self.record(*pair, *pair)
        self.assertEqual(self.tables("--hybrid-merge"), [("cycles", 11), ("cycles", 1100)])

    def test_what_may_count_different_things_stays_apart(self) -> None:
        for first, second in (
            ("cpu_core/event=0xa4/", "cpu_atom/event=0xa4/"),
            ("cpu_core/r1a4/", "cpu_atom/r1a4/"),
            ("cpu_core/mem-loads/u", "cpu_atom/mem-loads/k"),
            ("uncore_imc_0/reads/", "uncore_imc_1/reads/"),
        ):
            self.record((first, RAW, 0xA4), (second, ATOM, 0xA4))
            self.assertEqual(self.tables("--hybrid-merge"), [(first, 1), (second, 10)])
