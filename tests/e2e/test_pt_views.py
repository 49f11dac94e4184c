"""report, flame and diff on Intel PT traces, against the instructions that were stepped and against perf."""

import struct
from collections import Counter

from harness import FIXTURES, Case, new_perf
from readelf import describe

PT = FIXTURES / "intel-pt"
START = 0x400000
GUESTS = ("-i", PT / "guest-injected", "--guestmount", PT / "guest/mnt")


def trace(name):
    return ("-i", PT / f"{name}.data", "--symfs", PT / "symfs")


def stepped_functions():
    work = describe(PT / "symfs/bin/work")
    addresses = (PT / "truth/work.ips").read_text().split()
    return Counter(work.function_at(int(address, 16) - START) for address in addresses)


def stepped_in_guests():
    """The guest and the vCPU of each instruction."""
    return [tuple(line.split()[1:3]) for line in (PT / "truth/guest.ips").read_text().splitlines()]


def rows(result):
    return [line.split() for line in result.out.splitlines() if line.strip() and line[0] != "#"]


def tables(result):
    """Rows of equal weight may be in any order, and perf gives address 0 the mark of a hypervisor."""
    lines = [line.replace("[H]", "[.]").split() for line in result.out.splitlines()]
    starts = [n for n, line in enumerate(lines) if line[:2] == ["#", "Samples:"]]
    return [
        sorted(line for line in lines[start:end] if line and line != ["#"] and "(Tip:" not in line)
        for start, end in zip(starts, [*starts[1:], None])
    ]


class Notices(Case):
    def test_a_trace_too_short_for_the_default_period(self):
        told = self.wick("report", *trace("timing")).err
        self.assertRegex(told, r"the 2445 instructions in .*timing.data give 0 samples .* --itrace=i1ig")
        self.assertEqual(self.wick("report", *trace("timing"), "--itrace=i1ig").err, "")

    def test_letters_that_the_recording_cannot_serve(self):
        self.assertIn("recorded with branch=0", self.wick("script", *trace("pebs-only"), "--itrace=b").err)
        ordinary = ("script", "-F", "tid", "-i", FIXTURES / "x86_64/fp.data")
        self.assertIn("fp.data has no Intel PT trace", self.wick(*ordinary, "--itrace=b").err)
        self.assertEqual(self.wick(*ordinary).err, "")


class Report(Case):
    def test_each_function_has_the_instructions_that_were_stepped(self):
        result = self.wick("report", *trace("timing"), "--itrace=i1i", "-F", "sample,sym")
        self.assertEqual({name: int(count) for count, _, name in rows(result)}, stepped_functions())

    def test_each_vcpu_has_the_instructions_that_were_stepped(self):
        result = self.wick("report", *GUESTS, "--itrace=i1i", "-F", "sample,machine_pid,vcpu")
        self.assertEqual({(pid, vcpu): int(n) for n, pid, vcpu in rows(result)}, Counter(stepped_in_guests()))

    def test_latency_is_spoken_of_only_if_it_is_asked_for(self):
        self.assertEqual(self.wick("report", *GUESTS, "--itrace=i1i").err, "")
        self.assertIn("are not known", self.wick("report", *GUESTS, "--itrace=i1i", "--latency").err)

    def test_last_branches_are_counted_unless_the_samples_are_wanted(self):
        words = ("report", *trace("timing"), "--itrace=i10il")
        self.assertIn("Target Symbol", self.wick(*words).out)
        self.assertNotIn("Target Symbol", self.wick(*words, "--no-branch-stack").out)

    def test_as_perf(self):
        for name, options in (
            ("timing", ""),
            ("timing", "--itrace=i1i"),
            ("timing", "--itrace=i10ig"),
            ("timing", "--itrace=i10ig --no-children"),
            ("timing", "--itrace=i10il"),
            ("timing", "--itrace=cr -n"),
            ("timeless", ""),
            ("overflow", "--itrace=b"),
            ("event-trace", ""),
            ("pebs-only", "--itrace=o"),
            ("pebs-only", "--itrace=o -b"),
            ("pebs-two-events", "--itrace=o"),
            ("pebs-two-events", "--itrace=o --no-group"),
            ("pebs-two-events", "--itrace=o --mem-mode"),
        ):
            with self.subTest(f"{name} {options}"):
                words = ("report", "--stdio", *trace(name), *options.split())
                theirs = tables(self.call(new_perf(), *words))
                self.assertTrue(theirs)
                self.assertEqual(tables(self.wick(*words)), theirs)


class GuestCode(Case):
    """The host's trace alone, where the hypervisor has mapped the program that the guest runs first."""

    def setUp(self):
        super().setUp()
        data = bytearray((PT / "guest/host/data").read_bytes())
        # The mapping takes the place of the hypervisor's COMM and of the FORK after it.
        start, size = data.index(b"qemu\0", struct.unpack_from("Q", data, 40)[0]) - 16, 56 + 64
        trailer = data[start + 24 : start + 56]
        mapping = struct.pack("IHHII3Q", 1, 2, size, 7000, 7000, START, 0x1000, 0) + b"/bin/work"
        data[start : start + size] = mapping.ljust(size - len(trailer), b"\0") + trailer
        (self.folder / "perf.data").mkdir()
        (self.folder / "perf.data/data").write_bytes(data)
        (self.folder / "perf.data/kcore_dir").symlink_to(PT / "guest/host/kcore_dir")
        self.words = ("--guest-code", "--symfs", PT / "symfs", "-C", "1")

    def test_it_is_decoded_and_counts_for_the_guest(self):
        result = self.wick("report", *self.words, "--itrace=i1i", "-F", "sample,comm,machine_pid,vcpu,sym")
        owner = ["[guest/7000]", "7000", "0", "[u]"]
        found = Counter({row[-1]: int(row[0]) for row in rows(result) if row[1:-1] == owner})
        work = describe(PT / "symfs/bin/work")
        steps = [line.split() for line in (PT / "truth/guest.ips").read_text().splitlines()]
        functions = [work.function_at(int(ip, 16) - START) for *_, tid, ip in steps if tid == "500"]
        functions = [name for name in functions if name]  # the rest is the guest's kernel
        self.assertTrue(functions)
        # The guest's second program is taken for the first, which adds a few before each error.
        self.assertGreaterEqual(found, Counter(functions))

    def test_as_perf_until_the_guest_runs_another_program(self):
        words = ("script", *self.words, "--itrace=b", "-F", "comm,tid,ip,sym,dso,addr")
        self.assertEqual(rows(self.wick(*words))[:100], rows(self.call(new_perf(), *words))[:100])


class Flame(Case):
    def draw(self, *words):
        result = self.wick("flame", *words, "-o", "out.folded")
        lines = (line.rsplit(" ", 1) for line in (self.folder / "out.folded").read_text().splitlines())
        return [(stack.split(";"), int(count)) for stack, count in lines], result.err

    def test_stacks_are_whole_and_end_in_the_stepped_functions(self):
        leaves = Counter()
        for stack, count in self.draw(*trace("basic"), "--itrace=i1ig128")[0]:
            self.assertEqual(stack[:2], ["work", "_start"])
            leaves[stack[-1]] += count
        self.assertEqual(leaves, stepped_functions())

    def test_a_guest_has_its_own_tower(self):
        stacks = self.draw(*GUESTS, "--itrace=i1ig")[0]
        in_guest = sum(count for stack, count in stacks if stack[0] == "[guest/7000]")
        self.assertEqual(in_guest, sum(pid == "7000" for pid, _ in stepped_in_guests()))

    def test_instructions_are_drawn_even_if_other_events_outnumber_them(self):
        self.assertIn("drawing instructions:u;", self.draw(*trace("basic"), "--itrace=i2000ip")[1])
        self.assertIn("no samples of instructions", self.draw(*trace("basic"))[1])


class Diff(Case):
    def test_it_compares_the_decoded_events_that_have_samples(self):
        files = (PT / "basic.data", PT / "noretcomp.data")
        result = self.wick("diff", *files, "--symfs", PT / "symfs", "--itrace=i1ixw")
        stepped = stepped_functions()
        shares = {name: f"{100 * count / stepped.total():.2f}%" for name, count in stepped.items()}
        expected = [[share, "+0.00%", "work", "[.]", name] for name, share in shares.items()]
        self.assertCountEqual(rows(result), expected)
        self.assertNotRegex(result.out, "transactions|ptwrite")
