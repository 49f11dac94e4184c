"""Samples in virtual machines, recordings that are folders, and the kernel's generated code."""

import os
import shutil

import perfdata
from harness import FIXTURES, Case, new_perf
from perfdata import KERNEL_TEXT, Event, Field
from perfdata_writer import ORDERS, Form, Writer, id_slot, padded
from readelf import describe

PT = FIXTURES / "intel-pt"
WORK, WORK2 = (PT / "guest/mnt/7000/bin" / name for name in ("work", "work2"))
GUEST_KERNEL = PT / "guest/guest/kcore_dir"
HOST_KERNEL = PT / "guest/host/kcore_dir"
START = 0x400000
SPOT = START + 0x260  # in `loads` of WORK, and in `run` of WORK2
MODULE = 0xFFFF_FFFF_C000_0000
IN_GUEST_KERNEL, IN_GUEST_USER = 4, 5
ID_INDEX, KSYMBOL = 69, 17
FIELDS = Field.IDENTIFIER | Field.IP | Field.TID | Field.TIME
HOST_ID = 11
# A sample id for each guest and vCPU.
VCPUS = {21: (7000, 0), 22: (7000, 1), 31: (8000, 0)}
SHOWN = ("-F", "comm,tid,ip,sym,dso")


class GuestWriter(Writer):
    def __init__(self, form=Form(), with_guest_ids=False):
        super().__init__(form, Event(FIELDS, ids=(HOST_ID, *VCPUS)))
        self.time = 0
        if with_guest_ids:
            entries = b"".join(self.words(i, 0, 2**64 - 1, pid + 1 + n) for i, (pid, n) in VCPUS.items())
            places = b"".join(self.words(*place) for place in VCPUS.values())
            self.records.append(self.framed(ID_INDEX, 0, self.words(len(VCPUS)) + entries + places))

    def note(self, kind, misc, body, source=HOST_ID):
        self.time += 1
        self.records.append(self.framed(kind, misc, body + self.words(0, self.time, source)))

    def thread(self, pid, tid, name, source=HOST_ID):
        misc = 0 if source == HOST_ID else IN_GUEST_USER
        self.note(perfdata.COMM, misc, self.pack("II", pid, tid) + padded(name.encode() + b"\0"), source)

    def program(self, pid, name, path, source=HOST_ID, build_id=b""):
        self.thread(pid, pid, name, source)
        misc = perfdata.IN_USER if source == HOST_ID else IN_GUEST_USER
        body = self.pack("II3Q", pid, pid, START, 0x1000, 0) + id_slot(build_id) + self.pack("II", 5, 2)
        misc |= perfdata.HAS_BUILD_ID if build_id else 0
        self.note(perfdata.MMAP2, misc, body + padded(path.encode() + b"\0"), source)

    def kernel(self, misc, pid=-1, source=HOST_ID, path=b"[kernel.kallsyms]_text", start=KERNEL_TEXT):
        body = self.pack("iI3Q", pid, 0, start, 0x1000, start) + padded(path + b"\0")
        self.note(perfdata.MMAP, misc, body, source)

    def hit(self, misc, address, pid, tid=None, source=HOST_ID):
        self.time += 1
        body = self.words(source, address) + self.pack("II", pid, tid or pid) + self.words(self.time)
        self.records.append(self.framed(perfdata.SAMPLE, misc, body))

    def register(self, start, name, is_removal=False):
        self.note(KSYMBOL, 0, self.pack("QIHH", start, 64, 1, is_removal) + padded(name + b"\0"))


def rows(result):
    return [" ".join(line.split()) for line in result.out.splitlines() if line.strip() and line[0] != "#"]


class GuestCase(Case):
    def put(self, name, source):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(source.read_bytes() if isinstance(source, os.PathLike) else bytes(source))

    def assert_like_perf(self, *words):
        self.assertEqual(rows(self.wick(*words)), rows(self.call(new_perf(), *words)))


class GuestsWithSideBand(GuestCase):
    """The host and two guests each run a process 500 from /bin/app, with no build ID."""

    def write(self, form=Form()):
        out = GuestWriter(form, with_guest_ids=True)
        out.program(500, "on-host", "/bin/app")
        out.program(500, "in-first", "/bin/app", 21)
        out.program(500, "in-second", "/bin/app", 31)
        out.kernel(perfdata.IN_KERNEL)
        out.kernel(IN_GUEST_KERNEL, source=21)
        out.hit(perfdata.IN_USER, SPOT, 500)
        out.hit(perfdata.IN_KERNEL, KERNEL_TEXT + 2, 500)
        for source in (21, 22, 22, 31):
            out.hit(IN_GUEST_USER, SPOT, 500, source=source)
        out.hit(IN_GUEST_KERNEL, KERNEL_TEXT + 2, 500, source=22)
        self.put("perf.data/data", out)

    def setUp(self):
        super().setUp()
        for root, binary in (("root", WORK), ("mnt/7000", WORK2), ("mnt/8000", WORK)):
            self.put(f"{root}/bin/app", binary)
        self.write()
        for name, kernel in (("kcore_dir", HOST_KERNEL), ("kcore_dir__7000", GUEST_KERNEL)):
            self.put(f"perf.data/{name}/kallsyms", kernel / "kallsyms")
        self.places = ("--symfs", "root", "--guestmount", "mnt")

    def test_each_machine_has_its_own_threads_binaries_and_kernel(self):
        for form in ORDERS:
            self.write(form)
            result = self.wick("script", *self.places, *SHOWN)
            expected = [
                "on-host 500 400260 loads (/bin/app)",
                "on-host 500 ffffffff81000002 vcpu_enter ([kernel.kallsyms])",
                *["in-first 500 400260 run (/bin/app)"] * 3,
                "in-second 500 400260 loads (/bin/app)",
                "in-first 500 ffffffff81000002 guest_syscall ([guest.kernel.kallsyms.7000])",
            ]
            self.assertEqual((rows(result), result.err), (expected, ""))

    def test_report_tells_guests_and_vcpus_apart(self):
        result = self.wick("report", *self.places, "-F", "sample,machine_pid,vcpu,sym")
        expected = ["2 7000 1 [u] run", "1 0 -1 [.] loads", "1 0 -1 [k] vcpu_enter", "1 7000 0 [u] run"]
        self.assertEqual(rows(result), [*expected, "1 7000 1 [g] guest_syscall", "1 8000 0 [u] loads"])
        result = self.wick("report", *self.places, "-F", "sample,pid")
        self.assertEqual(rows(result), ["4 500:in-first", "2 500:on-host", "1 500:in-second"])

    def test_tasks_are_listed_by_machine(self):
        parts = self.wick("report", "--tasks").out.split("# guest : ")
        self.assertEqual([part.split()[-1] for part in parts], ["on-host", "in-first", "in-second"])
        self.assertEqual([part.split()[0] for part in parts[1:]], ["7000", "8000"])

    def test_one_binary_in_two_guests_makes_one_row(self):
        self.put("mnt/7000/bin/app", WORK)
        result = self.wick("report", *self.places, "-F", "sample,dso,sym", "--dsos", "app")
        self.assertEqual([row.replace(" app", "") for row in rows(result)], ["4 [u] loads", "1 [.] loads"])

    def test_flame_graphs_give_each_guest_a_tower(self):
        self.wick("flame", *self.places, "-o", "out.folded")
        stacks = [line.rsplit(" ", 1)[0] for line in (self.folder / "out.folded").read_text().splitlines()]
        expected = ["[guest/7000];in-first;guest_syscall", "[guest/7000];in-first;run"]
        expected += ["[guest/8000];in-second;loads", "on-host;loads", "on-host;vcpu_enter"]
        self.assertCountEqual([stack.removesuffix("_[k]") for stack in stacks], expected)

    def test_diff_keeps_a_guest_function_apart_from_the_hosts(self):
        result = self.wick("diff", "perf.data", "perf.data", *self.places)
        found = [row[-9:] for row in rows(result) if "loads" in row]
        self.assertCountEqual(found, ["[.] loads", "[u] loads"])

    def test_the_hosts_file_is_not_taken_for_a_guests(self):
        result = self.wick("script", "--symfs", "root", *SHOWN)
        self.assertIn("in-second 500 400260 [unknown] (/bin/app)", rows(result))
        self.assertIn("in /bin/app: the file is in a guest; --guestmount DIR finds", result.err)
        (self.folder / "mnt/8000/bin/app").unlink()
        self.assertIn("not in its folder below --guestmount", self.wick("script", *self.places).err)

    def test_a_build_id_finds_a_guests_binary_in_the_store_and_refuses_another_build(self):
        out = GuestWriter(with_guest_ids=True)
        out.program(500, "app", "/bin/app", 21, describe(WORK).build_id)
        out.hit(IN_GUEST_USER, SPOT, 500, source=21)
        self.put("perf.data/data", out)
        result = self.wick("script", "--guestmount", "mnt", *SHOWN)
        self.assertEqual(rows(result), ["app 500 400260 [unknown] (/bin/app)"])
        self.assertIn("not the build that ran", result.err)
        self.wick("buildid-cache", "--add", WORK)
        for words in ((), ("--guestmount", "mnt")):
            self.assertEqual(rows(self.wick("script", *words, *SHOWN)), ["app 500 400260 loads (/bin/app)"])

    def test_a_table_of_ids_that_is_too_short_is_damage(self):
        out = GuestWriter()
        out.records.append(out.framed(ID_INDEX, 0, out.words(2, 21, 0, 0, 0)))
        self.put("perf.data/data", out)
        self.assert_refused(self.attempt("script"), "ID_INDEX")


class SampledFromTheHost(GuestCase):
    """As perf kvm record has them: a guest's mode, and the thread of the hypervisor."""

    def setUp(self):
        super().setUp()
        self.out = GuestWriter()
        self.out.program(7000, "qemu", str(WORK), build_id=describe(WORK).build_id)
        self.out.thread(7000, 7002, "CPU 1/KVM")
        self.put("kallsyms", (GUEST_KERNEL / "kallsyms").read_bytes() + b"%x t nat\t[nf_nat]\n" % MODULE)
        self.put("modules", b"nf_nat 4096 0 - Live 0x%x\n" % MODULE)

    def save(self, *hits):
        for misc, address in hits:
            self.out.hit(misc, address, 7000, 7002)
        self.put("perf.data", self.out)

    def test_guestkallsyms_and_guestmodules_name_the_kernel(self):
        self.save((IN_GUEST_KERNEL, KERNEL_TEXT + 2), (IN_GUEST_KERNEL, MODULE + 2))
        words = ("script", "--guestkallsyms", "kallsyms", "--guestmodules", "modules", *SHOWN)
        expected = [":7002 7002 ffffffff81000002 guest_syscall ([guest.kernel.kallsyms])"]
        self.assertEqual(rows(self.wick(*words)), [*expected, ":7002 7002 ffffffffc0000002 nat ([nf_nat])"])

    def test_a_recorded_kernel_is_named_as_by_perf(self):
        self.put("mnt/7000/proc/kallsyms", GUEST_KERNEL / "kallsyms")
        for pid, name, words in ((0, "", "--guestkallsyms kallsyms"), (7000, ".7000", "--guestmount mnt")):
            self.out = GuestWriter()
            self.out.kernel(IN_GUEST_KERNEL, pid=pid, path=f"[guest.kernel.kallsyms{name}]_text".encode())
            self.save((IN_GUEST_KERNEL, KERNEL_TEXT + 2))
            expected = f":7002 7002 ffffffff81000002 guest_syscall ([guest.kernel.kallsyms{name}])"
            self.assertEqual(rows(self.wick("script", *words.split(), *SHOWN)), [expected])
            if not pid:  # only perf kvm looks below the mount for such a guest
                self.assert_like_perf("script", *words.split(), *SHOWN)

    def test_the_kernel_may_have_moved_since_it_was_recorded(self):
        moved = KERNEL_TEXT + 0x200000
        self.out.kernel(IN_GUEST_KERNEL, pid=0, path=b"[guest.kernel.kallsyms]_text", start=moved)
        self.save((IN_GUEST_KERNEL, moved + 2))
        for words in (("--guestkallsyms", "kallsyms"), ("--guestvmlinux", GUEST_KERNEL / "kcore")):
            result = self.wick("script", *words, "-F", "ip,sym")
            self.assertEqual(rows(result), [f"{moved + 2:x} guest_syscall"])

    def test_guestmount_holds_each_guests_proc(self):
        self.put("mnt/7000/proc/kallsyms", self.folder / "kallsyms")
        self.put("mnt/7000/proc/modules", self.folder / "modules")
        self.save((IN_GUEST_KERNEL, KERNEL_TEXT + 2), (IN_GUEST_KERNEL, MODULE + 2))
        words = ("script", "--guestmount", "mnt", "-F", "ip,sym,dso")
        expected = ["ffffffff81000002 guest_syscall ([guest.kernel.kallsyms.7000])"]
        self.assertEqual(rows(self.wick(*words)), [*expected, "ffffffffc0000002 nat ([nf_nat])"])

    def test_guest_code_is_found_in_the_hypervisor(self):
        self.save((IN_GUEST_USER, SPOT), (IN_GUEST_KERNEL, SPOT), (perfdata.IN_USER, SPOT))
        result = self.wick("report", "--guest-code", "-F", "sample,comm,machine_pid,vcpu,sym")
        expected = ["1 CPU 1/KVM 0 -1 [.] loads"]
        expected += [f"1 [guest/7000] 7000 1 [{level}] loads" for level in "ug"]
        self.assertCountEqual(rows(result), expected)

    def test_only_a_number_in_the_name_is_a_vcpu(self):
        for name in ("CPU /KVM", "CPU +1/KVM", "CPU 1/TCG", "CPU 12/KVM"):
            self.out.thread(7000, 7002, name)
            self.save((IN_GUEST_USER, SPOT))
        self.assertEqual(rows(self.wick("report", "-F", "sample,vcpu")), ["3 -1", "1 12"])

    def test_guest_code_as_perf_prints_it(self):
        self.save((IN_GUEST_USER, SPOT))
        self.assert_like_perf("script", "--guest-code", *SHOWN)

    def test_what_is_missing_is_told_with_its_remedy(self):
        self.save((IN_GUEST_USER, SPOT), (IN_GUEST_KERNEL, KERNEL_TEXT + 2))
        result = self.wick("script", "--kallsyms", "kallsyms", "-F", "ip,sym")
        self.assertEqual(rows(result), ["400260 [unknown]", "ffffffff81000002 [unknown]"])
        self.assertRegex(result.err, r"in \[guest.kernel.kallsyms\]: .* --guestkallsyms")
        self.assertRegex(result.err, r"in \[unknown\]: .* guest.*--guest-data.*--guest-code")
        self.assertIn("not the kernel that ran", self.wick("script", "--guestvmlinux", "modules").err)
        self.assert_refused(self.attempt("script", "--guestkallsyms", "absent"), "cannot read absent")
        self.assert_refused(self.attempt("script", "--guestmount", "modules"), "not a folder")


class Folders(GuestCase):
    def setUp(self):
        super().setUp()
        out = GuestWriter()
        out.kernel(perfdata.IN_KERNEL)
        out.hit(perfdata.IN_KERNEL, KERNEL_TEXT + 2, 500)
        self.put("runs/first/data", out)
        shutil.copytree(HOST_KERNEL, self.folder / "runs/first/kcore_dir", copy_function=shutil.copyfile)
        (self.folder / "runs/first/kcore_dir").chmod(0o755)

    def test_every_command_reads_one(self):
        for command in ("evlist", "buildid-list", "report", "script", "flame -o out.svg", "inject -o out"):
            self.wick(*command.split(), "-i", "runs/first")
        self.assertEqual(rows(self.wick("script", "-i", "out", "-F", "ip")), ["ffffffff81000002"])
        self.assert_like_perf("script", "-i", "runs/first", *SHOWN)

    def test_a_folder_of_them_is_a_set_of_runs_each_with_its_kernel(self):
        self.put("runs/second/data", self.folder / "runs/first/data")
        self.put("runs/second/kcore_dir/kallsyms", GUEST_KERNEL / "kallsyms")
        expected = ["ffffffff81000002 vcpu_enter", "ffffffff81000002 guest_syscall"]
        self.assertEqual(rows(self.wick("script", "-i", "runs", "-F", "ip,sym")), expected)

    def test_kallsyms_overrules_the_folder(self):
        given = ("--kallsyms", GUEST_KERNEL / "kallsyms")
        result = self.wick("script", "-i", "runs/first", *given, "-F", "ip,sym")
        self.assertEqual(rows(result), ["ffffffff81000002 guest_syscall"])

    def test_a_fifo_in_it_is_not_waited_for(self):
        for name in ("kcore_dir/kallsyms", "data"):
            (self.folder / "runs/first" / name).unlink()
            os.mkfifo(self.folder / "runs/first" / name)
            result = self.attempt("script", "-i", "runs/first", "--symfs", "runs")
            self.assertRegex(result.err, "without a file called data" if name == "data" else "no names")

    def test_further_files_do_not_hide_its_kernel(self):
        self.put("runs/first/data.0", b"")
        result = self.wick("script", "-i", "runs/first", "-F", "ip,sym")
        self.assertEqual(rows(result), ["ffffffff81000002 vcpu_enter"])


class GeneratedKernelCode(GuestCase):
    def test_it_has_its_name_while_it_is_registered(self):
        out = GuestWriter()
        out.kernel(perfdata.IN_KERNEL)
        out.kernel(perfdata.IN_KERNEL, path=b"[nf_nat]", start=MODULE)
        for name in (b"bpf_prog_one", b"bpf_prog_two"):
            out.register(MODULE + 0x8000, name)
            out.hit(perfdata.IN_KERNEL, MODULE + 0x8008, 500)
            out.register(MODULE + 0x8000, name, is_removal=True)
        out.hit(perfdata.IN_KERNEL, MODULE + 0x8008, 500)
        self.put("perf.data", out)
        words = ("script", "--kallsyms", HOST_KERNEL / "kallsyms", "-F", "ip,sym,symoff,dso")
        expected = [f"ffffffffc0008008 bpf_prog_{name}+0x8 (bpf_prog_{name})" for name in ("one", "two")]
        self.assertEqual(rows(self.wick(*words)), [*expected, "ffffffffc0008008 [unknown] ([unknown])"])
        self.assert_like_perf(*words)
