"""script's lines for records other than samples, and its dump."""

import os
import re
from pathlib import Path

import perfdata
from harness import PERFWICK, Word, new_perf
from perfdata import Entry, Event, Field
from perfdata_writer import Form, padded
from programs import build, need_sampling
from records import Branch, FieldWriter, add_decoder_error, add_kernel_records, add_tool_records
from written import BY_ID, CLASSIC, STACKS, USUAL, WrittenCase, deferring, with_every_field

KINDS = "task mmap switch namespace cgroup lost bpf text-poke".split()
SHOW_ALL = [f"--show-{kind}-events" for kind in KINDS]
# perf names addresses after whichever kernel runs, and forgets the name of a thread that has exited.
NO_NAMES = ["-F", "-ip,-sym,-symoff,-dso,-comm"]
PLAIN = Event(USUAL | Field.IP, ids=(11, 12, 13), read_format=7)


def without_bytes(dump: str) -> str:
    return re.sub(r"^\.  [0-9a-f]{4}: .*\n", "", dump, flags=re.MULTILINE)


class Records(WrittenCase):
    def everything(self, form: Form = Form(), event: Event = PLAIN) -> FieldWriter:
        out = FieldWriter(form, event)
        out.name(7, "first")
        add_tool_records(out)
        out.branches = [Branch(0x10, 0x20, 1, 0, 1, 1, 300, 4, 2), Branch(0x30, 0x40, 0, 1, kind=15)]
        out.sample(7, 10**9 + 4500, Entry(0x4010), [perfdata.USER, Entry(0x4010)])
        add_kernel_records(out)
        out.end_round()
        self.save(out)
        return out

    def assert_as_perf(self, *words: Word) -> None:
        self.assertEqual(self.wick(*words).out, self.call(new_perf(), *words).out, words)

    def test_each_flag_shows_its_own(self) -> None:
        self.everything()
        for kind, types in {
            "task": "COMM COMM FORK EXIT",
            "mmap": "MMAP MMAP2",
            "switch": "SWITCH SWITCH SWITCH_CPU_WIDE",
            "namespace": "NAMESPACES",
            "cgroup": "CGROUP",
            "lost": "LOST",
            "round": "FINISHED_ROUND",
            "bpf": "BPF_METADATA KSYMBOL BPF_EVENT",
            "text-poke": "KSYMBOL TEXT_POKE",
        }.items():
            printed = self.wick("script", f"--show-{kind}-events").out
            self.assertEqual(re.findall(r"PERF_RECORD_(\w+)", printed), types.split())

    def test_records_stand_in_time_among_the_samples(self) -> None:
        for form in (Form(order, is_pipe) for order in "<>" for is_pipe in (False, True)):
            self.everything(form)
            words = ["script", "--show-task-events", "--show-switch-events", "-F", "comm,misc,time"]
            self.assertEqual(
                [" ".join(line.split()) for line in self.wick(*words).out.splitlines()],
                [
                    "first 0.000000: PERF_RECORD_COMM: first:7/7",
                    "renamed E 1.000000: PERF_RECORD_COMM exec: renamed:7/7",
                    "renamed 1.000001: PERF_RECORD_FORK(8:8):(7:7)",
                    "renamed Sp 1.000004: PERF_RECORD_SWITCH OUT preempt",
                    "renamed U 1.000004:",
                    "renamed 1.000005: PERF_RECORD_SWITCH IN",
                    "renamed S 1.000006: PERF_RECORD_SWITCH_CPU_WIDE OUT next pid/tid: 12/13",
                    "renamed 1.000020: PERF_RECORD_EXIT(8:8):(7:7)",
                ],
            )

    def test_the_order_holds_across_batches_and_rounds(self) -> None:
        out = FieldWriter(Form(is_pipe=True), PLAIN)
        for time in range(1000, 13000, 2):
            out.add(14, 0, b"", 7, time + 1)
            out.sample(7, time, Entry(1), [])
            if time % 5000 == 0:
                out.end_round()
        self.save(out)
        lines = self.wick("script", "--show-switch-events", "--ns", "-F", "time").out.splitlines()
        self.assertEqual([int(line[6:15]) for line in lines], list(range(1000, 13000)))
        dump = self.wick("script", "-D", "-F", "sw:").out
        self.assertEqual(re.findall(r"^0 (\d+) .*_S", dump, re.MULTILINE), [*map(str, range(1000, 13000))])

    def test_a_pipe_without_samples_is_shown_as_it_comes(self) -> None:
        out = FieldWriter(Form(is_pipe=True), PLAIN)
        out.name(7, "early", time=5)
        out.end_round()
        out.end_round()
        reader, writer = os.pipe()
        with os.fdopen(writer, "wb", buffering=0) as pipe, os.fdopen(reader) as source:
            job = self.start(PERFWICK, "script", "--show-task-events", stdin=source)
            pipe.write(bytes(out))
            job.wait_for("PERF_RECORD_COMM: early:7/7")
        self.assertEqual(job.finish().status, 0)

    def test_positions_and_bytes_are_the_file_s(self) -> None:
        for form in (Form(), Form(">"), Form(is_pipe=True)):
            out = self.everything(form)
            data, dumped = bytes(out)[16 * form.is_pipe :], []
            for part in self.wick("script", "--dump-unsorted-raw-trace").out.split("\n\n"):
                if heading := re.search(r"^(\w+)@\S+ \[", part, re.MULTILINE):
                    rows = re.findall(r"^\.  \w{4}: (.{48})", part, re.MULTILINE)
                    dumped.append(bytes.fromhex("".join(rows)))
                    self.assertTrue(data.startswith(dumped[-1], int(heading[1], 16)))
            self.assertEqual(dumped[form.is_pipe :], out.records)

    def test_the_byte_order_changes_only_the_bytes(self) -> None:
        dumps = []
        for order in "<>":
            self.everything(Form(order), with_every_field(CLASSIC))
            dumps.append(without_bytes(self.wick("script", "-D").out))
        self.assertIn("0000000000000020 300 cycles M AT 0 CALL NON_SPEC_CORRECT_PATH\n", dumps[0])
        self.assertEqual(*dumps)

    def test_made_up_records_as_perf(self) -> None:
        self.everything()
        for more in ([], ["-F", "+misc,+pid"], ["-C", "1"], ["--reltime"], ["--deltatime", "--ns"], ["-L"]):
            self.assert_as_perf("script", *SHOW_ALL, *more)
        self.assert_as_perf("script", *SHOW_ALL, "--show-round-events", *NO_NAMES)

    def test_made_up_dump_as_perf(self) -> None:
        for event in (PLAIN, with_every_field(CLASSIC)):
            out = self.everything(event=event)
            add_decoder_error(out)
            self.save(out)
            self.assert_as_perf("script", "-D", *NO_NAMES)
            self.assert_as_perf("script", "--dump-unsorted-raw-trace", *NO_NAMES)

    def test_real_recordings_as_perf(self) -> None:
        need_sampling()
        rich = "-d -W -I --user-regs --sample-cpu --switch-events --code-page-size -k mono"
        for options in (
            f"-e page-faults:u -c 7 -g {rich}",
            "-e {page-faults/period=5/u,task-clock:u}:S --call-graph dwarf,64 -z",
            "-e page-faults:u -c 9 --per-thread --switch-events",
        ):
            self.call(new_perf(), "record", *options.split(), "--", build("shares.c"), "1")
            self.assert_as_perf("script", *SHOW_ALL, *NO_NAMES)
            self.assert_as_perf("script", "-D", *NO_NAMES)

    def test_public_recordings_as_perf(self) -> None:
        if not os.environ.get("PERFWICK_CORPUS"):
            self.skipTest("PERFWICK_CORPUS does not name a folder of public recordings")
        for name in (
            "quipper/perf.data.branch_stack_spec",
            "quipper/perf.data.ctx_switch_namespaces-4.14",
            "quipper/perf.data.lost_samples-4.4",
            "quipper/perf.data.piped.header_features_aligned-6.12",
            "quipper/perf.data.weight_struct",
            "linux-perf-data/sleep.compressed.pipe.data",
            "simpleperf/perf_with_arm_regs.data",
        ):
            path = Path(os.environ["PERFWICK_CORPUS"], name).resolve()
            self.assert_as_perf("script", "-f", "-i", path, *SHOW_ALL, *NO_NAMES)
            self.assert_as_perf("script", "-f", "-i", path, "-D", *NO_NAMES)

    def test_build_ids_and_deferred_chains_in_the_dump(self) -> None:
        out = self.add_stacks(self.begin(Form(revision=4), deferring(BY_ID)))
        self.add_waiting(out, STACKS[1], 200, cookie=0x77)
        out.deferred(7, 201, 0x77, self.user_frames(STACKS[1]))
        self.save(out)
        dump = self.wick("script", "-D").out
        heavy, plugin = (self.user_frames(stack)[0] for stack in STACKS[:2])
        for line in (
            f"... code: {heavy.value:016x} <{heavy.build_id.hex()}>\n",
            f".....  1: {heavy.value:016x} <{heavy.build_id.hex()}>\n",
            "(PERF_CONTEXT_USER_DEFERRED)\n.....  4: 0000000000000077\n...... (deferred)\n",
            f": 7/7: 0x77\n... FP chain: nr:4\n.....  0: {plugin.value:016x} <{plugin.build_id.hex()}>\n",
        ):
            self.assertIn(line, dump)

    def test_several_recordings(self) -> None:
        self.save(self.everything(Form(">", is_pipe=True)), "other.data")
        self.everything()
        for words in (["script", *SHOW_ALL], ["script", "-D"]):
            alone = [self.wick(*words, "-i", name).out for name in ("perf.data", "other.data")]
            self.assertEqual(self.wick(*words, "-i", "perf.data", "-i", "other.data").out, "".join(alone))

    def test_changed_code_is_named(self) -> None:
        out = self.begin(Form(), PLAIN)
        out.add(20, 1, padded(out.pack("QHH", perfdata.KERNEL_TEXT + 0x205, 1, 1) + b"\x90\xcc"), 7, 5)
        self.save(out)
        printed = self.wick("script", "--show-text-poke-events", "--kallsyms", "kallsyms").out
        self.assertIn("TEXT_POKE ffffffff81000205 fault+0x5 old len 1 new len 1\n", printed)

    def test_names_stay_text(self) -> None:
        evil, out = "a\x1b[2J\nb", FieldWriter(Form(), Event(PLAIN.fields | Field.CGROUP))
        out.name(7, evil)
        out.map(7, 0x1000, 0x1000, f"/{evil}")
        out.cgroup(5, evil)
        out.add(17, 0, bytes(16) + padded(evil.encode() + b"\0"), 7, 0)
        out.tool_record(78, out.words(0, 11) + evil.encode() + b"\0")
        out.tool_record(84, evil.encode().ljust(512, b"\0") + out.words(1) + evil.encode() * 45 + bytes(5))
        out.values[Field.CGROUP] = 5
        out.sample(7, 1, Entry(0x1000), [])
        self.save(out, evil)
        printed = self.wick("script", "-D", *SHOW_ALL, "-F", "+cgroup", "-i", evil).out
        self.assertNotRegex(printed, "\x1b|J\nb")
        self.assertIn("PERF_RECORD_CGROUP cgroup: 5 a?[2J?b\n", printed)

    def test_a_short_record_is_marked_and_fails_the_command(self) -> None:
        for kind, flag in ((17, "--show-bpf-events"), (20, "-D"), (69, "-D")):
            out = FieldWriter(Form(), Event(Field.IP | Field.TID, flags=0))
            out.records.append(out.framed(kind, 0, out.words(9)))
            out.sample(7, 1, Entry(0x1234), [])
            self.save(out)
            result = self.attempt("script", flag, "-F", "ip")
            self.assert_refused(result, "perf.data: it is damaged: 1 records are too short")
            self.assertRegex(result.out, r"(?s): too short for its contents\n.* 1234\n\Z")
