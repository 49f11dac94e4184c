"""inject --vm-time-correlation"""

import contextlib
import os
import random
import re
import shutil
import signal
from collections.abc import Callable
from pathlib import Path

from harness import FIXTURES, PERFWICK, Case, Result, Word, old_perf, wait_until
from perfdata import Field
from perfdata_writer import Form
from raw_traces import FIELDS, MTC_PERIOD, PSB, PSBEND, TICKS_PER_CRYSTAL, WITH_MTC, WITH_TSC, TraceWriter

FOLDER = FIXTURES / "intel-pt"
FIXTURE_OFFSET = 0xFFFFFF8000000000
# The top byte of the host's counter is in no TSC packet.
START = 0x0300_0100_0000_0000
FIRST, SECOND = 0x1BFF6A, 0x1CBC08
OFFSETS = {FIRST: 0xFFFFFF2722C64C41, SECOND: 0x5500001234}
NONE = {FIRST: 0, SECOND: 0}
FUP, TIP, PGE, PGD, OVF = b"\x3d\x34\x12", b"\x2d\x34\x12", b"\x31\x34\x12", b"\x01", b"\x02\xf3"
CUT_TSC = b"\x19\x11\x22"
AUX, TRUNCATED = 11, 1


def little(value: int, size: int) -> bytes:
    return (value % 256**size).to_bytes(size, "little")


class Cpu:
    """Writes what a CPU would. With offsets of 0, the same calls write what the correction must give."""

    def __init__(self, offsets: dict[int, int], period: int = 3) -> None:
        self.offsets, self.period = dict(offsets), period
        self.now, self.vmcs, self.is_in_guest, self.is_on, self.data = START, 0, False, True, b""

    def seen_time(self) -> int:
        return self.now + (self.offsets[self.vmcs] if self.is_in_guest else 0)

    def wait(self, ticks: int, is_asleep: bool = False) -> "Cpu":
        step = TICKS_PER_CRYSTAL << self.period
        marks = range(0 if is_asleep else (self.now + ticks) // step - self.now // step)
        self.data += b"".join(b"\x59" + little(self.now // step + 1 + mark, 1) for mark in marks)
        self.now += ticks
        return self

    def add(self, data: bytes) -> "Cpu":
        self.data += data
        return self

    def tsc(self) -> "Cpu":
        crystal, fast = divmod(self.now, TICKS_PER_CRYSTAL)
        tma = b"\x02\x73" + little(crystal, 2) + b"\0" + little(fast, 2)
        return self.add(b"\x19" + little(self.seen_time(), 7) + tma)

    def pip(self) -> bytes:
        return b"\x02\x43" + little(0x8800 | self.is_in_guest, 6)

    def psb(self) -> "Cpu":
        self.wait(3001).add(PSB).tsc().add(b"\x02\xc8" + little(self.vmcs, 5) if self.vmcs else b"")
        return self.add((self.pip() + FUP if self.is_on else b"") + PSBEND)

    def enter(self, vmcs: int) -> "Cpu":
        self.vmcs, self.is_in_guest = vmcs, True
        return self.wait(500).add(b"\x02\xc8" + little(vmcs, 5) + self.pip() + TIP)

    def leave(self) -> "Cpu":
        self.is_in_guest = False
        return self.wait(500).add(FUP + self.pip() + TIP)

    def switch(self, is_on: bool) -> "Cpu":
        self.is_on = is_on
        return self.add(PGE if is_on else PGD)

    def pebs(self) -> "Cpu":
        """The item with the time's number in another block is a register."""
        basic = b"\x02\x63\x04\x04" + little(0x1234, 8) + b"\x14" + little(self.wait(77).seen_time(), 8)
        return self.add(basic + b"\x02\x63\x01\x14" + little(START, 8) + b"\x02\x33")


Story = Callable[[Cpu], object]


def two_guests(cpu: Cpu) -> None:
    cpu.psb().pebs().enter(FIRST).psb().pebs().psb().leave().psb()
    cpu.enter(SECOND).psb().wait(10**7, is_asleep=True).tsc().pebs().psb().leave().pebs().psb()


def one_guest(cpu: Cpu) -> None:
    cpu.psb().enter(FIRST).psb().psb().psb().leave().psb()


def record(
    story: Story,
    offsets: dict[int, int],
    period: int = 3,
    cut: Callable[[bytes], list[bytes]] = lambda data: [data],
    is_snapshot: bool = False,
    config: int = WITH_TSC | WITH_MTC,
    fields: Field = FIELDS,
    form: Form = Form(),
) -> bytes:
    story(cpu := Cpu(offsets, period))
    out, offset = TraceWriter(form, config | period << MTC_PERIOD, fields), 0
    out.settings(is_snapshot=is_snapshot)
    out.name(7, "qemu", time=START - 1000)
    for data in cut(cpu.data):
        out.piece(data, reference=cpu.now + 1000, offset=offset)
        if data.endswith(CUT_TSC):
            out.add(AUX, 0, out.words(offset, len(data), TRUNCATED), 7, cpu.now, 0, 0)
        offset += len(data)
    out.end_round()
    return bytes(out)


def told(offsets: dict[int, int]) -> str:
    return "".join(f"VMCS: {vmcs:#x}  TSC Offset {offset:#x}\n" for vmcs, offset in offsets.items())


class Correlating(Case):
    def setUp(self) -> None:
        super().setUp()
        self.path = self.folder / "perf.data"

    def correlate(self, value: str = "", *more: Word, **options: object) -> Result:
        flag = "--vm-time-correlation" + (f"={value}" if value else "")
        return self.attempt("inject", "-f", "-i", "perf.data", flag, *more, **options)

    def assert_corrects(self, story: Story, value: str = "", **options) -> str:
        self.path.write_bytes(record(story, OFFSETS, **options))
        result = self.correlate(value)
        self.assertEqual(result.status, 0, result.err)
        self.assertEqual(self.path.read_bytes(), record(story, NONE, **options))
        self.assertEqual(self.files(), ["perf.data"])
        return result.err

    def assert_left(self, data: bytes, value: str, cause: str, *more: Word, **options: object) -> None:
        self.path.write_bytes(data)
        result = self.correlate(value, *more, **options)
        self.assert_refused(result._replace(err=result.err[result.err.find("perfwick: ") :]), cause)
        self.assertEqual(self.path.read_bytes(), data)
        self.assertEqual(self.files(), ["perf.data"])


class Fixture(Correlating):
    def copy(self, name: str) -> Path:
        shutil.copytree(FOLDER / "guest/host", self.folder / name, copy_function=shutil.copyfile)
        (self.folder / name).chmod(0o755)
        (self.folder / name / "kcore_dir").chmod(0o755)
        return self.folder / name / "data"

    def test_a_dry_run_tells_the_offsets(self) -> None:
        data = self.copy("host")
        result = self.wick("inject", "-q", "-i", "host", "--vm-time-correlation=dry-run")
        self.assertEqual(result.err, (FOLDER / "expected/guest.offset.txt").read_text())
        checked = self.wick("inject", "-i", "host", f"--vm-time-correlation=dry-run {FIXTURE_OFFSET}")
        self.assertEqual(checked.err + checked.out + result.out, "")
        self.assertEqual(data.read_bytes(), (FOLDER / "guest/host/data").read_bytes())

    def test_the_result_is_perf_s(self) -> None:
        theirs, offset = self.copy("theirs"), hex(FIXTURE_OFFSET)
        self.call(old_perf(), "inject", "-f", "-i", "theirs", f"--vm-time-correlation={offset}")
        self.assertNotEqual(theirs.read_bytes(), (FOLDER / "guest/host/data").read_bytes())
        values = ("", f"={offset}", "=-0x8000000000", f"= 5 {offset} : 0x103ff2 , 0x103fc6")
        for number, value in enumerate(values):
            ours = self.copy(f"ours{number}")
            self.wick("inject", "-f", "-i", ours.parent, f"--vm-time-correlation{value}")
            self.assertEqual(ours.read_bytes(), theirs.read_bytes())
            self.assertEqual(sorted(os.listdir(ours.parent)), ["data", "kcore_dir"])

    def test_a_wrong_offset_and_a_second_run(self) -> None:
        data = (FOLDER / "guest/host/data").read_bytes()
        for error in (1000, -1000, 65536 * TICKS_PER_CRYSTAL, 1 << 40):
            self.assert_left(data, hex(FIXTURE_OFFSET + error & 2**64 - 1), f"of {FIXTURE_OFFSET:#x}, not")
        for value in ("", "dry-run", hex(FIXTURE_OFFSET)):
            self.assert_left((FOLDER / "guest-injected/data").read_bytes(), value, "has been corrected")

    def test_recordings_of_something_else(self) -> None:
        self.assert_left((FOLDER / "timing.data").read_bytes(), "5", "no guest runs")
        self.assert_left((FOLDER / "timeless.data").read_bytes(), "", "no timestamps")
        (out := TraceWriter()).end_round()
        self.assert_left(bytes(out), "", "no Intel PT trace")

    def test_a_real_trace_without_guests(self) -> None:
        if not os.environ.get("PERFWICK_CORPUS"):
            self.skipTest("PERFWICK_CORPUS does not name a folder of public recordings")
        for name in ("perf.data.intel_pt-4.14", "perf.data.piped.intel_pt-4.14"):
            path = Path(os.environ["PERFWICK_CORPUS"], "quipper", name).resolve()
            result = self.attempt("inject", "-f", "-i", path, "--vm-time-correlation=dry-run")
            self.assert_refused(result, "no guest runs")


class Streams(Correlating):
    def test_each_guest_has_its_offset(self) -> None:
        self.assertEqual(self.assert_corrects(two_guests), told(OFFSETS))
        self.assertEqual(self.assert_corrects(two_guests, f"{OFFSETS[FIRST]} {OFFSETS[SECOND]}:{SECOND}"), "")
        self.assertIn("of VMCS 0x9\n", self.assert_corrects(two_guests, "1:9"))
        self.assert_corrects(two_guests, form=Form(is_pipe=True))

    def test_perf_agrees_on_guests_and_pebs(self) -> None:
        self.path.write_bytes(record(two_guests, OFFSETS))
        result = self.call(old_perf(), "inject", "-f", "-i", "perf.data", "--vm-time-correlation")
        self.assertEqual(result.err, told(OFFSETS))
        self.assertEqual(self.path.read_bytes(), record(two_guests, NONE))

    def test_the_crystal_clock_wraps_around_at_any_period(self) -> None:
        for period in (0, 3, 8, 9, 12):
            story = lambda cpu: cpu.psb().enter(FIRST).wait(3 * 65536 * TICKS_PER_CRYSTAL).psb().leave()
            self.assertEqual(self.assert_corrects(story, period=period), told({FIRST: OFFSETS[FIRST]}))

    def test_a_trace_that_begins_in_the_guest(self) -> None:
        self.assert_corrects(lambda cpu: cpu.enter(FIRST).psb().psb().leave().psb())

    def test_packets_split_between_pieces(self) -> None:
        for size in (1, 5, 8, 13):
            cut = lambda data: [data[:32], *(data[at : at + size] for at in range(32, len(data), size))]
            self.assert_corrects(two_guests, cut=cut)

    def test_snapshots_still_overlap(self) -> None:
        self.assert_corrects(two_guests, cut=lambda data: [data[: data.rfind(PSB)], data], is_snapshot=True)

    def test_timestamps_while_the_trace_is_off(self) -> None:
        def story(cpu: Cpu) -> None:
            cpu.psb().enter(FIRST).psb().switch(False).psb().tsc().pebs().switch(True).leave()
            cpu.switch(False).psb().wait(10**9, is_asleep=True).tsc().pebs()

        self.assert_corrects(story)

    def test_a_buffer_that_ran_full_in_the_guest(self) -> None:
        def story(cpu: Cpu) -> None:
            cpu.psb().enter(FIRST).psb().is_in_guest = False
            one_guest(cpu.wait(10**8, is_asleep=True).tsc())

        self.assertEqual(self.assert_corrects(story), told({FIRST: OFFSETS[FIRST]}))

    def test_a_timestamp_that_was_cut_off_does_not_spoil_what_follows(self) -> None:
        def story(cpu: Cpu) -> None:
            cpu.psb().enter(FIRST).psb().psb().add(CUT_TSC).is_in_guest = False
            one_guest(cpu)

        self.assert_corrects(story, cut=lambda data: re.split(b"(?<=%b)" % CUT_TSC, data))

    def test_a_trace_of_user_space_needs_the_offset(self) -> None:
        story = lambda cpu: one_guest(cpu.switch(False))
        self.assert_left(record(story, OFFSETS), "", "VMCS 0x1bff6a: the trace does not show")
        self.assert_left(record(story, OFFSETS), "12345", "outside the recording")
        self.assert_corrects(story, hex(OFFSETS[FIRST]))

    def test_no_offset_is_measured_across_a_pause(self) -> None:
        for pause in (
            lambda cpu: cpu.wait(10**8, is_asleep=True).tsc(),
            lambda cpu: cpu.add(OVF).wait(10**8, is_asleep=True).add(FUP),
        ):
            story = lambda cpu: pause(cpu.psb().enter(FIRST)).psb()
            self.assert_left(record(story, OFFSETS), "", "VMCS 0x1bff6a: the trace does not show")
            self.assert_left(record(story, OFFSETS), hex(OFFSETS[FIRST] + 10**9), "outside the recording")
            self.assert_corrects(story, hex(OFFSETS[FIRST]))

    def test_a_reading_across_dropped_packets_is_outvoted(self) -> None:
        def story(cpu: Cpu) -> None:
            one_guest(cpu.psb().enter(FIRST).wait(10**8, is_asleep=True).psb().leave())

        self.assertIn("1 of the 4 timestamps", self.assert_corrects(story))

    def test_an_offset_that_drifts(self) -> None:
        def story(cpu: Cpu) -> None:
            cpu.psb().enter(FIRST)
            for _ in range(5):
                cpu.psb().offsets[FIRST] += 900

        for value in ("", hex(OFFSETS[FIRST])):
            self.assert_left(record(story, OFFSETS), value, "neither set nor scaled")

    def test_damage_is_told(self) -> None:
        story = lambda cpu: (one_guest(cpu), one_guest(cpu.add(b"\x02\xff")))
        self.assertIn("the next PSB; the trace has 1\n", self.assert_corrects(story))
        self.assert_left(record(one_guest, OFFSETS)[:-20], "", "cut short")

    def test_a_guest_without_timestamps(self) -> None:
        self.assertIn("nothing to correct", self.assert_corrects(lambda cpu: cpu.psb().enter(FIRST).leave()))

    def test_what_the_recording_lacks(self) -> None:
        self.assert_left(record(one_guest, OFFSETS, config=WITH_TSC), "5", "no MTC")
        self.assert_left(record(one_guest, OFFSETS, fields=FIELDS | Field.AUX), "", "--aux-sample")

    def test_random_lives(self) -> None:
        for seed in range(12):

            def story(cpu: Cpu) -> None:
                source = random.Random(seed)
                two_guests(cpu)
                for _ in range(150):
                    move = cpu.leave if cpu.is_in_guest else lambda: cpu.enter(source.choice([FIRST, SECOND]))
                    sleep = lambda: cpu.wait(source.randrange(10**8), is_asleep=True).tsc()
                    run = lambda: cpu.wait(source.randrange(10**5))
                    filtered = lambda: cpu.switch(False).psb().switch(True)
                    source.choice([move, sleep, run, filtered, cpu.psb, cpu.pebs])()

            self.assertEqual(self.assert_corrects(story, period=seed), told(OFFSETS))


class Files(Correlating):
    def test_the_command_line(self) -> None:
        data = record(one_guest, OFFSETS)
        for more in (["-o", "out.data"], ["-b"], ["-z"]):
            self.assert_left(data, "", "goes with neither", *more)
        for value, cause in (
            ("dry", "offset is expected"),
            ("5:", "VMCS is expected"),
            ("5:0", "page number"),
            ("5 6", "only one"),
            ("5:1 6:1", "another offset"),
            ("9" * 21, "too large"),
        ):
            self.assert_left(data, value, cause)
        self.assert_refused(self.attempt("inject", "-i", "perf.data", "--vm-time-correlation"), "--force")
        os.mkfifo(self.folder / "fifo")
        for name, cause in (("-", "a pipe"), ("fifo", "a pipe"), ("absent", "absent: No such file")):
            self.assert_refused(self.attempt("inject", "-f", "-i", name, "--vm-time-correlation"), cause)

    def test_links_mode_owner_and_time(self) -> None:
        data, real = record(one_guest, OFFSETS), self.folder / "real"
        real.write_bytes(data)
        self.path.symlink_to("real")
        os.link(real, self.folder / "twin")
        if not os.geteuid():
            os.chown(real, 1234, 5678)
        real.chmod(0o640)
        os.utime(real, ns=(10**18, 10**18 + 5))
        before = real.stat()
        self.assertIn("other hard links", self.correlate().err)
        self.assertTrue(self.path.is_symlink())
        self.assertEqual(real.read_bytes(), record(one_guest, NONE))
        self.assertEqual((self.folder / "twin").read_bytes(), data)
        for field in ("st_mode", "st_uid", "st_gid", "st_mtime_ns"):
            self.assertEqual(getattr(real.stat(), field), getattr(before, field))

    def test_edits_all_through_a_long_file(self) -> None:
        """Files are copied by the MiB, and here a timestamp lies across that border."""
        start = record(one_guest, OFFSETS).find(little(START + 6502 + OFFSETS[FIRST], 7))
        self.assertGreater(start, 0)
        self.assert_corrects(lambda cpu: one_guest(cpu.add(bytes(2**20 - start - 3))))

    def test_no_room_for_the_copy(self) -> None:
        self.path.write_bytes(data := record(lambda cpu: one_guest(cpu.add(bytes(5000))), OFFSETS))
        limited = 'ulimit -f 2; exec "$0" inject -qf -i perf.data --vm-time-correlation'
        self.assert_refused(self.start("sh", "-c", limited, PERFWICK).finish(), "left as it was.*too large")
        self.assertEqual(self.path.read_bytes(), data)
        self.assertEqual(self.files(), ["perf.data"])

    def test_a_signal_leaves_one_whole_file(self) -> None:
        story = lambda cpu: one_guest(cpu.add(bytes(2**25)))
        self.path.write_bytes(data := record(story, OFFSETS))
        job = self.start(PERFWICK, "inject", "-f", "-i", "perf.data", "--vm-time-correlation")

        def has_begun() -> bool:
            with contextlib.suppress(FileNotFoundError):
                # A link's mode tells whether the file is open for writing.
                files = Path(f"/proc/{job.pid}/fd").glob("[3-9]")
                return any(file.lstat().st_mode & 0o200 and file.stat().st_size for file in files)
            return True

        wait_until(lambda: job.process.poll() is not None or has_begun(), "the copy is begun")
        job.process.send_signal(signal.SIGTERM)
        job.finish()
        self.assertTrue(self.path.read_bytes() in (data, record(story, NONE)))
        self.assertEqual(self.files(), ["perf.data"])
