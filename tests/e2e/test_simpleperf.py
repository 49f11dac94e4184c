"""Recordings of Android's simpleperf are read with the names that they carry."""

import itertools
from collections.abc import Sequence

import perfdata
from dialects import CMDLINE, CODE, PLAIN, TRACEPOINT, TRACING_DATA, Dialect, DialectCase
from harness import old_perf
from perfdata import Entry, Event, Field
from perfdata_writer import Form, padded

KALLSYMS, FILE, SYMBOL, SPLIT, SPLIT_END = range(0x8001, 0x8006)
EVENT_IDS, CALLCHAIN, UNWINDING, FORMATS, DEBUG = range(0x8006, 0x800B)
BUILD_IDS, FILES, FACTS, FILES2, FIRST_RECORDS = 2, 128, 129, 132, 134
KERNEL, MODULE, ELF, DEX, SYMBOL_MAP = range(5)
EXCLUDE_KERNEL, JIT_CODE, RAW = 1 << 5, 0x4000, 4
LIBRARY, TEXT = "/system/lib64/libgame.so", 0xFFFFFF8008080000
Symbols = Sequence[tuple[int, int, str]]  # address, size and name


def varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def message(*fields: tuple[int, int | bytes]) -> bytes:
    """A protocol buffer, which leaves out zeros."""
    return b"".join(
        varint(n << 3 | 2) + varint(len(v)) + v if isinstance(v, bytes) else varint(n << 3) + varint(v)
        for n, v in fields
        if v != 0
    )


class Simpleperf(Dialect):
    def __init__(self, *events: Event) -> None:
        super().__init__(Form(), *(events or [PLAIN]))
        self.features[CMDLINE] = self.pack("I", 1) + self.string("/system/bin/simpleperf")
        self.old_map(-1, 0, 2**64 - 1, 0, "[kernel.kallsyms]")

    def list_file(
        self, feature: int, path: str, kind: int, symbols: Symbols, address: int = 0, offset: int | None = 0
    ) -> None:
        if feature == FILES2:
            listed = [(4, message((1, at), (2, size), (3, name.encode()))) for at, size, name in symbols]
            part = [({ELF: 6, MODULE: 7}[kind], message((1, offset or 0)))] if kind in (ELF, MODULE) else []
            entry = message((1, path.encode()), (2, kind), (3, address), *listed, *part, (99, b"newer"))
        else:
            entry = path.encode() + b"\0" + self.pack("IQI", kind, address, len(symbols))
            entry += b"".join(self.pack("QI", at, size) + name.encode() + b"\0" for at, size, name in symbols)
            entry += self.pack("IQ", 1, 0x2C) if kind == DEX else b""
            entry += self.words(offset) if kind in (ELF, MODULE) and offset is not None else b""
        self.features[feature] = self.features.get(feature, b"") + self.pack("I", len(entry)) + entry

    def map_with(self, protection: int, start: int, offset: int, path: str) -> None:
        place = self.pack("II3Q", 7, 7, start, 0x1000, offset) + bytes(24) + self.pack("II", protection, 2)
        self.add(perfdata.MMAP2, perfdata.IN_USER, place + padded(path.encode() + b"\0"), 7, 0)

    def own(self, kind: int, body: bytes, splits: bool = True) -> None:
        size = 8 + len(body)
        whole = self.pack("IHH", kind, size >> 16, size & 0xFFFF) + body
        if size <= 0xFFFF or not splits:
            self.records.append(whole)
            return
        self.records += [self.framed(SPLIT, 0, whole[at : at + 65527]) for at in range(0, size, 65527)]
        self.records.append(self.framed(SPLIT_END, 0, b""))


class Names(DialectCase):
    def names(self) -> list[str]:
        return [line.split(maxsplit=1)[1] for line in self.column("ip,sym")]

    def test_every_kind_of_file(self) -> None:
        for feature in FILES, FILES2:
            with self.subTest(feature):
                writer = Simpleperf()
                writer.old_map(-1, TEXT + 0x9000, 0x1000, 0, "/vendor/wlan.ko")
                writer.old_map(7, CODE, 0x1000, 0x3000, LIBRARY)
                writer.map_with(1, 0x20000, 0x5000, "/app/base.apk")
                writer.map_with(JIT_CODE, 0x30000, 0x3C78, "jit_app_cache:15480-17544")
                writer.map_with(5, 0x40000, 0, "//anon")
                kernel = [(TEXT, 0x10, "schedule"), (TEXT + 0x9800, 0x10, "wlan_poll")]
                writer.list_file(feature, "[kernel.kallsyms]", KERNEL, kernel)
                writer.list_file(feature, "/vendor/wlan.ko", MODULE, [(0x20, 8, "wlan_send")], 0x20, 0x120)
                writer.list_file(feature, LIBRARY, ELF, [(0x4100, 0x10, "_ZN4game4drawEv")], 0x4000, 0x3000)
                writer.list_file(feature, "/app/base.apk", DEX, [(0x5200, 0x10, "app.Main.run")])
                writer.list_file(feature, "jit_app_cache:15480-17544", ELF, [(0x30040, 0x10, "app.Main.hot")])
                writer.list_file(feature, "perf-7.map", SYMBOL_MAP, [(0x40000, 0x10, "script")])
                for time, at in enumerate((TEXT + 15, TEXT + 0x9120, TEXT + 0x9800, TEXT + 16), 1):
                    writer.hit(time, at, perfdata.IN_KERNEL)
                for time, at in enumerate((CODE + 0x100, CODE + 0x110, 0x20208, 0x30040, 0x40001), 10):
                    writer.hit(time, at)
                self.save(writer)
                self.assertEqual(
                    self.names(),
                    ["schedule", "wlan_send", "wlan_poll", "[unknown]", "game::draw()"]
                    + ["[unknown]", "app.Main.run", "app.Main.hot", "script"],
                )

    def test_a_caller_is_looked_up_where_it_is(self) -> None:
        writer = Simpleperf(PLAIN._replace(fields=PLAIN.fields | Field.CALLCHAIN))
        writer.map_with(1, CODE, 0, "/app/base.apk")
        writer.list_file(FILES2, "/app/base.apk", DEX, [(0x10, 0x10, "before"), (0x20, 0x10, "caller")])
        writer.sample(7, 1, Entry(CODE + 0x10), [perfdata.USER, Entry(CODE + 0x10), Entry(CODE + 0x20)])
        self.save(writer)
        self.assertEqual(self.names(), ["before", "caller"])

    def test_early_versions_count_from_the_mapping(self) -> None:
        for has_section in True, False:
            writer = Simpleperf()
            writer.old_map(7, CODE, 0x1000, 0x3000, LIBRARY)
            writer.hit(1, CODE + 0x100)
            if has_section:
                writer.list_file(FILES, LIBRARY, ELF, [(0x8100, 0x10, "draw")], 0x8000, None)
            else:
                writer.own(FILE, writer.words(ELF, 5, 0x8000) + padded(LIBRARY.encode() + b"\0"))
                writer.own(SYMBOL, writer.words(0x8100, 0x10, 5) + padded(b"draw\0"))
            self.save(writer)
            self.assertEqual(self.names(), ["draw"])

    def test_kallsyms_in_a_long_record(self) -> None:
        lines = [f"{TEXT + 16 * n:x} {'Ttd'[n % 3]} symbol_{n}\n" for n in range(6000)]
        text = "".join(lines).encode()
        for splits, compresses in (True, False), (False, False), (True, True):
            writer = Simpleperf()
            writer.own(KALLSYMS, writer.pack("I", len(text)) + padded(text), splits)
            for time, number in enumerate((0, 5998, 5), 1):
                writer.hit(time, TEXT + 16 * number + 8, perfdata.IN_KERNEL)
            writer.records = writer.compressed(writer.records, 50001) if compresses else writer.records
            self.save(writer)
            self.assertEqual(self.names(), ["symbol_0", "symbol_5998", "[unknown]"])
            self.assertNotIn("skipped", self.wick("script").err)

    def test_recordings_of_one_binary_are_merged(self) -> None:
        """Each has only the symbol that it hit. The last has another build at the same path."""
        runs = ("draw", 0, b"1"), ("step", 16, b"1"), ("other", 0, b"2")
        for number, (name, at, build) in enumerate(runs):
            writer = Simpleperf()
            entry = writer.pack("i", -1) + build * 20 + bytes(4) + padded(LIBRARY.encode() + b"\0")
            writer.features[BUILD_IDS] = writer.framed(67, perfdata.IN_USER, entry)
            writer.old_map(7, CODE, 0x1000, 0, LIBRARY)
            writer.list_file(FILES2, LIBRARY, ELF, [(at, 16, name)])
            writer.hit(1, CODE + at)
            self.save(writer, f"{number}.data")
        printed = self.wick("script", "-F", "ip,sym", "-i", "0.data", "-i", "1.data", "-i", "2.data")
        self.assertEqual(printed.out.split()[1::2], ["draw", "step", "other"])

    def test_a_damaged_list_is_told(self) -> None:
        for feature in FILES, FILES2:
            writer = Simpleperf()
            writer.old_map(7, CODE, 0x1000, 0, LIBRARY)
            writer.list_file(feature, LIBRARY, ELF, [(0, 16, "draw")])
            writer.features[feature] += writer.pack("I", 3) + b"\x0a\x7f\x01"
            writer.hit(1, CODE)
            self.save(writer)
            result = self.attempt("script", "-F", "ip,sym")
            self.assertIn("draw", result.out)
            self.assert_refused(result, "list of files is damaged")


class Records(DialectCase):
    def test_names_and_late_ids_of_events(self) -> None:
        user = PLAIN._replace(flags=PLAIN.flags | EXCLUDE_KERNEL, config=4)
        writer = Simpleperf(user, PLAIN._replace(config=47, ids=(12,)))
        writer.types = [RAW, TRACEPOINT]
        writer.features[FACTS] = b"clockid\0perf\0event_type_info\0sched:sched_switch,2,47\nraw-l1d,4,4\0"
        writer.hit(1, CODE)
        writer.own(EVENT_IDS, writer.words(1, 1, 99))
        writer.records.append(writer.framed(perfdata.SAMPLE, 2, writer.words(CODE, 7 << 32 | 7, 2, 99, 1)))
        self.save(writer)
        self.assertEqual(self.column("event"), ["raw-l1d:u:", "sched:sched_switch:"])

    def test_formats_of_tracepoints(self) -> None:
        for kind, filler in itertools.product((TRACING_DATA, FORMATS), (0, 70000)):
            writer = Simpleperf(PLAIN._replace(fields=PLAIN.fields | Field.RAW, config=47))
            writer.types = [TRACEPOINT]
            data = writer.tracing_data(filler)
            writer.own(kind, writer.pack("I", len(data)) + data + bytes(-len(data) % 64))
            writer.hit(1, CODE)
            self.save(writer)
            self.assertEqual(self.column("event,trace"), [f"game:tick: turn={int.from_bytes(b'ytes', 'little')}"])

    def test_first_records_in_a_section(self) -> None:
        writer = Simpleperf()
        writer.name(7, "game")
        writer.features[FIRST_RECORDS] = writer.records.pop()
        writer.hit(1, CODE)
        self.save(writer)
        self.assertEqual(self.column("comm"), ["game"])
        self.assertEqual(self.counts("copy.data")["COMM"], 1)

    def test_records_for_its_developers(self) -> None:
        writer = Simpleperf()
        for time, kind in enumerate((CALLCHAIN, CALLCHAIN, UNWINDING, DEBUG), 1):
            writer.own(kind, bytes(44))
            writer.hit(time, CODE)
        self.save(writer)
        self.assertEqual(self.periods(), [1, 2, 3, 4])
        self.assertEqual(self.counts()["SIMPLEPERF_CALLCHAIN"], 2)
        printed = self.call(old_perf(), "script", "-i", "copy.data", "-F", "period")
        self.assertEqual(printed.out.split(), ["1", "2", "3", "4"])
