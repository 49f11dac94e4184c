"""inject --guest-data, on a synthetic host and guest whose every instruction is known."""

import shutil
import struct
from pathlib import Path

import perfdata
from edited import Edited, Whole
from harness import FIXTURES, PERFWICK, Case, Result, Word, new_perf, old_perf

PT = FIXTURES / "intel-pt"
OFFSET = 0xFFFFFF8000000000
LISTING = 2
SWITCH, BUILD_ID, ID_INDEX, TIME_CONV, FINISHED_INIT = 15, 67, 69, 79, 82
IN_GUEST = (4, 5)
BRANCH_FIELDS = "-F+machine_pid,+vcpu,+addr,+pid,+flags,-period,-event"


def words_of(text: str) -> list[list[str]]:
    return [line.split() for line in text.splitlines()]


def time_of(record: Whole) -> int:
    return int.from_bytes(record.body[-24:-16], "little")


def at_time(record: Whole, time: int) -> Whole:
    return record._replace(body=record.body[:-24] + struct.pack("<Q", time) + record.body[-16:])


def without_cpu(record: Whole) -> Whole:
    return record._replace(body=record.body[:-16] + record.body[-8:])


def guest_records(path: Path) -> list[Whole]:
    return [r for r in Edited(path).records if r.kind < perfdata.ATTR and r.misc & 7 in IN_GUEST]


class GuestCase(Case):
    """The host's trace has the host's time throughout: its pieces are those that perf has corrected."""

    def setUp(self) -> None:
        super().setUp()
        shutil.copytree(PT / "guest", self.folder, dirs_exist_ok=True)
        self.host, self.guest = Edited(self.folder / "host"), Edited(self.folder / "guest")
        corrected = iter(Edited(PT / "guest-injected").of_kind(perfdata.AUXTRACE))
        self.host.records = [next(corrected) if r.trace else r for r in self.host.records]

    def inject(self, *words: Word, value: str = f"guest,7000,{OFFSET:#x}", output: str = "out") -> Result:
        self.host.save()
        self.guest.save()
        return self.attempt("inject", "-i", "host", "-o", output, f"--guest-data={value}", *words)

    def instructions(self, reader: Word, name: str = "out") -> list[list[str]]:
        rows = []
        for cpu in "01":
            words = ["--guestmount", "mnt", "--itrace=i1ie", "-C", cpu, "-F", "machine_pid,vcpu,tid,ip"]
            text = self.call(reader, "script", "-i", name, *words).out
            for row in words_of(text.replace("VM:", "").replace("VCPU:", "")):
                machine = [row[0], str(int(row[1]))] if len(row) == 4 else ["0", "-1"]
                rows.append([cpu, *machine, *row[-2:]])
        return rows

    def assert_decodes(self, reader: Word, name: str = "out") -> None:
        self.assertEqual(self.instructions(reader, name), words_of((PT / "truth/guest.ips").read_text()))


class Success(GuestCase):
    def succeed(self, *words: Word, value: str = f"guest,7000,{OFFSET:#x}") -> None:
        result = self.inject("--guestmount", "mnt", *words, value=value)
        self.assertEqual((result.status, result.err), (0, ""))

    def branches(self, reader: Word) -> str:
        words = ["-i", "out", "--guestmount", "mnt", "--itrace=be", "--ns", BRANCH_FIELDS]
        return self.call(reader, "script", *words).out

    def test_from_start_to_end(self) -> None:
        self.wick("inject", "-i", "host", f"--vm-time-correlation={OFFSET:#x}", "--force")
        self.host = Edited(self.folder / "host")
        self.succeed()
        self.assert_decodes(PERFWICK)
        expected = (PT / "expected/guest.branches.txt").read_text()
        self.assertEqual(words_of(self.branches(PERFWICK)), words_of(expected))

    def test_old_perf_decodes(self) -> None:
        self.succeed()
        self.assert_decodes(old_perf())

    def test_new_perf_decodes(self) -> None:
        self.succeed("-b")
        self.assert_decodes(new_perf())
        expected = (PT / "expected/guest.branches.txt").read_text()
        self.assertEqual(words_of(self.branches(new_perf())), words_of(expected))

    def test_writes_what_perf_does(self) -> None:
        """But for the host's CPU, which perf leaves at 0."""
        self.succeed()
        ours, theirs = self.folder / "out", PT / "guest-injected"
        self.assertEqual(*(list(map(without_cpu, guest_records(path))) for path in (ours, theirs)))
        self.assertEqual(Edited(ours).of_kind(ID_INDEX), Edited(theirs).of_kind(ID_INDEX))
        for command in (["evlist", "-v"], ["buildid-list"]):
            self.assertEqual(*(self.wick(*command, "-f", "-i", path).out for path in (ours, theirs)))
        for name in ("kcore_dir/kcore", "kcore_dir__7000/kcore", "kcore_dir__7000/kallsyms"):
            self.assertEqual((ours / name).read_bytes(), (theirs / name).read_bytes())

    def test_cpu_is_the_hosts(self) -> None:
        self.succeed()
        switches = [r for r in guest_records(self.folder / "out") if r.kind == SWITCH]
        cpu_by_id = {struct.unpack("<I4xQ", record.body[-16:])[::-1] for record in switches}
        self.assertEqual(cpu_by_id, {(22, 1), (23, 0)})

    def test_rounds_stay_in_order(self) -> None:
        """The host goes on for many rounds, and the guest begins earlier and ends later."""
        end = Whole(perfdata.FINISHED_ROUND, 0, b"")
        host_switch, guest_switch = self.host.of_kind(SWITCH)[-1], self.guest.of_kind(SWITCH)[-1]
        for step in range(1, 9):
            self.host.records += [at_time(host_switch, time_of(host_switch) + step * 100_000), end]
        for step in range(-3, 30):
            self.guest.records.append(at_time(guest_switch, time_of(guest_switch) + step * 40_001))
        self.succeed()
        times = [time_of(record) for record in Edited(self.folder / "out").of_kind(SWITCH)]
        self.assertEqual(times, sorted(times))
        self.assertEqual(len(times), len(self.host.of_kind(SWITCH) + self.guest.of_kind(SWITCH)))

    def test_scale_and_signed_offset(self) -> None:
        """A guest whose counter runs twice as fast, and which knows it, has the same nanoseconds."""
        self.succeed()
        expected = guest_records(self.folder / "out")
        (clock,) = self.guest.of_kind(TIME_CONV)
        faster = clock._replace(body=struct.pack("<Q", 32) + clock.body[8:])
        self.guest.records[self.guest.records.index(clock)] = faster
        self.succeed(value=f"guest,7000,{2 * (OFFSET - 2**64)},2")
        self.assertEqual(guest_records(self.folder / "out"), expected)

    def test_into_a_pipe(self) -> None:
        result = self.inject("--guestmount", "mnt", output="-")
        self.assertIn("kcore_dir cannot go through a pipe", result.err)
        (self.folder / "piped").write_bytes(result.data)
        self.succeed()
        self.assertEqual(guest_records(self.folder / "piped"), guest_records(self.folder / "out"))
        listing = b"".join(map(bytes, Edited(self.folder / "piped").of_kind(BUILD_ID)))
        self.assertEqual(listing, Edited(self.folder / "out").features[LISTING])

    def test_second_guest(self) -> None:
        for number in (0, 1):
            name = struct.pack("<II16s", 8000, 8001 + number, b"CPU %d/KVM" % number)
            self.host.records.insert(3, Whole(perfdata.COMM, 0, name + bytes(32)))
        switch = self.host.of_kind(SWITCH)[-1]
        arrival = switch._replace(body=struct.pack("<4I", 0, 0, 8000, 8001) + switch.body[16:])
        self.host.records.append(at_time(arrival, time_of(switch) + 1_000_000))
        self.succeed()
        (self.folder / "mnt/8000").mkdir()
        self.wick("inject", "-i", "out", "-o", "both", f"--guest-data=guest,8000,{OFFSET}")
        one, both = (len(guest_records(self.folder / name)) for name in ("out", "both"))
        self.assertEqual(both, 2 * one)
        self.assertTrue((self.folder / "both/kcore_dir__8000/kcore").exists())
        for reader in (PERFWICK, old_perf()):
            self.assert_decodes(reader, "both")
        again = self.attempt("inject", "-i", "both", "-o", "thrice", f"--guest-data=guest,7000,{OFFSET}")
        self.assert_refused(again, "guest 7000 already")


class Faults(GuestCase):
    """perf accepts most of these without a word."""

    def assert_fails(self, result: Result, cause: str) -> None:
        self.assert_refused(result, cause)
        self.assertEqual(self.files(), ["guest", "host", "mnt"])

    def assert_notice(self, result: Result, notice: str) -> None:
        self.assertEqual(result.status, 0, result.err)
        self.assertRegex(result.err, rf"\Aperfwick: [^\n]*{notice}[^\n]*\n\Z")

    def rename(self, old: bytes, new: bytes) -> None:
        self.host.records = [r._replace(body=r.body.replace(old, new)) for r in self.host.records]

    def test_bad_values(self) -> None:
        causes = {
            "guest": "PATH,PID",
            ",7000": "PATH,PID",
            "guest,0": "pid",
            "guest,7000,x": "offset",
            "guest,7000,0,0": "scale",
            "guest,7000,0,1,1": "scale",
            "missing,7000": "missing.*No such file",
        }
        for value, cause in causes.items():
            self.assert_fails(self.inject(value=value), cause)
        self.assert_fails(self.inject("--guest-data=guest,1"), "one guest")
        self.assert_fails(self.inject("--itrace"), "--guest-data and --itrace")

    def test_host_from_a_pipe(self) -> None:
        command = '"$0" inject -q -i host | "$0" inject -o out --guest-data=guest,7000'
        self.assert_fails(self.start("sh", "-c", command, PERFWICK).finish(), "twice")

    def test_threads_named_otherwise(self) -> None:
        self.assert_fails(self.inject(value=f"guest,7001,{OFFSET}"), "process 7001.*pid of QEMU")
        self.rename(b"CPU 1/KVM", b"CPU 0/KVM")
        self.assert_fails(self.inject(), "7001 and thread 7002 are named as vCPU 0")
        self.rename(b"CPU 0/KVM", b"qemu-vcpu")
        self.assert_fails(self.inject(), "debug-threads=on")

    def test_one_vcpu_has_no_thread(self) -> None:
        self.rename(b"CPU 1/KVM", b"qemu-vcpu")
        self.assert_fails(self.inject(), 'records of vCPU 1.*"CPU 1/KVM"')

    def test_no_finished_init(self) -> None:
        self.host.without(FINISHED_INIT)
        self.assert_notice(self.inject("--guestmount", "mnt"), "no FINISHED_INIT")
        for reader in (PERFWICK, old_perf()):
            self.assert_decodes(reader)

    def test_no_host_switches(self) -> None:
        self.host.without(SWITCH)
        self.assert_fails(self.inject(), "no switch record in host.*-a")

    def test_no_guest_switches(self) -> None:
        self.guest.without(SWITCH)
        self.assert_fails(self.inject(), "guest has no switch records.*--switch-events")

    def test_no_guest_index(self) -> None:
        self.guest.without(ID_INDEX)
        self.assert_fails(self.inject(), "guest has no ID_INDEX.*-a")

    def test_no_time_conversion(self) -> None:
        for name, recording in (("guest", self.guest), ("host", self.host)):
            recording.without(TIME_CONV)
            self.assert_fails(self.inject(), f"{name} has no TIME_CONV.*no-kvmclock")

    def test_wrong_offset(self) -> None:
        for value in ("guest,7000", f"guest,7000,{OFFSET + 1_000_000}", f"guest,7000,{OFFSET},1.001"):
            self.assert_fails(self.inject(value=value), "outside the host's.*dry-run")

    def test_slightly_wrong_offset(self) -> None:
        """By then, the thread of vCPU 0 has left its CPU."""
        (leaving,) = [r for r in self.host.of_kind(SWITCH) if r.body[8:16] == struct.pack("<2I", 7000, 7001)]
        self.host.records.append(at_time(leaving._replace(misc=1 << 13), time_of(leaving) + 35_000))
        self.assertEqual(self.inject("--guestmount", "mnt").err, "")
        result = self.inject(value=f"guest,7000,{OFFSET - 20_000}")
        self.assert_notice(result, "2 of 4 records.*offset or scale is wrong")

    def test_times_not_yet_corrected(self) -> None:
        self.host = Edited(self.folder / "host")
        self.assert_fails(self.inject(), f"the guest's time.*--vm-time-correlation={OFFSET:#x} --force")

    def test_times_of_another_guest(self) -> None:
        """This guest's counter is a second ahead of the one in the trace."""
        self.host = Edited(self.folder / "host")
        later = [at_time(switch, time_of(switch) + 10**9) for switch in self.guest.of_kind(SWITCH)]
        self.guest.without(SWITCH).records += later
        result = self.inject("--guestmount", "mnt", value=f"guest,7000,{OFFSET + 2 * 10**9}")
        self.assert_notice(result, "neither the host's time nor this guest's")

    def test_guest_samples_are_left_out(self) -> None:
        time = time_of(self.guest.of_kind(SWITCH)[0])
        body = struct.pack("<2Q2IQ2I", 10, 0x400000, 500, 500, time, 0, 0)
        self.guest.records += [Whole(perfdata.SAMPLE, perfdata.IN_USER, body)] * 3
        self.assert_notice(self.inject("--guestmount", "mnt"), "3 samples in guest are left out")
        self.assertEqual(Edited(self.folder / "out").of_kind(perfdata.SAMPLE), [])

    def test_binaries_not_found(self) -> None:
        self.assert_notice(self.inject(), "2 of the guest's binaries.*--guestmount")
        shutil.copy(self.folder / "mnt/7000/bin/work", self.folder / "mnt/7000/bin/work2")
        self.assert_notice(self.inject("--guestmount", "mnt"), "1 of the guest's binaries.*/bin/work2")

    def test_no_build_ids(self) -> None:
        del self.guest.features[LISTING]
        self.assert_notice(self.inject("--guestmount", "mnt"), "no build ID.*--buildid-all")

    def test_damaged_guest(self) -> None:
        self.guest.records.append(Whole(perfdata.COMM, 0, b""))
        self.assert_fails(self.inject(), "guest is damaged")
