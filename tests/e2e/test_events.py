"""Event syntax against perf's on a mock sysfs. Real groups, filters and breakpoints against known truths."""

import os
import re
import shutil
import unittest
from collections import Counter
from pathlib import Path

from harness import PERFWICK, Case, new_perf, tool
from machines import mock_sysfs
from programs import SamplingCase, build, need_sampling

NOBODY = 65534
TRACEFS = Path("/sys/kernel/tracing")
CHOSEN_FIELDS = re.compile(
    r"  (type|config|\{ bp_\w+, config[12] \}|bp_type|pinned|exclusive|precise_ip"
    r"|exclude_(?:user|kernel|hv|idle|host)) +(\S+)"
)


def need_tracepoints():
    need_sampling("kernel")
    if not os.access(TRACEFS / "events/syscalls/sys_enter_write/id", os.R_OK):
        raise unittest.SkipTest("tracefs is not mounted, not readable, or has no system calls")


def attrs_in(text):
    """The distinct attrs in a log, in order, as far as an event's name decides them."""
    attrs = [tuple(CHOSEN_FIELDS.findall(block)) for block in text.split("perf_event_attr:")[1:]]
    attrs = [tuple(field for field in attr if field[1] != "0") for attr in attrs]
    return list(dict.fromkeys(attr for attr in attrs if attr[:2] != (("type", "1"), ("config", "0x9"))))


class AgainstPerf(Case):
    def test_attrs(self):
        need_sampling("kernel")
        lists = (
            "cycles,cpu-cycles,CYCLES:u,branches:kh,bus-cycles:I,idle-cycles-frontend:G,ref-cycles:D",
            "L1-dcache-load-misses,l1i-prefetch,L2-write-miss,Data-TLB-speculative-read,node,btb-refs",
            "iTLB-misses,L1-data-stores-ops,branch-loads,cpu/LLC-store-misses/k,cpu/cycles/",
            "r1a8,rfF:u,cpu/r1b/,cpu/r0x1c/k,4:29,0x1:0x5:u,software/config=6/,software/cs/,migrations:e",
            "cpu/event=0x3c,umask=2,edge,cmask=255/,cpu/config=5,config1=6,config2=7/,cpu/umask=1,config=2/",
            "mem-loads,cpu/mem-stores,inv/u,cpu/event=cache-misses/,cache-references/cmask=1/,tsc,msr/smi/",
            "fabric/event=0x3fff,mask=1,filter=7,wide=9/,fabric/flits,port=15/,energy-pkg",
            "imc/cas_count_read/,uncore_imc_1/clockticks/",
            "mem:0x1000,mem:0x2000:x,mem:4104/8:w:u,mem:0x3000/2:rw/name=n/k",
            "{cs:k,faults}:u,front{minor-faults,major-faults:h}:D",
        )
        env = {"SYSFS_PATH": str(mock_sysfs(self.folder / "sys", "intel"))}
        for events in lists:
            with self.subTest(events):
                theirs = self.start(new_perf(), "stat", "-vv", "-e", events, "true", env=env).finish()
                ours = self.wick("record", "--dry-run", "-e", events, "true", env=env)
                self.assertGreaterEqual(len(attrs_in(ours.out + ours.err)), 3)
                self.assertEqual(attrs_in(ours.out + ours.err), attrs_in(theirs.err))

    def test_names(self):
        need_tracepoints()
        events = (
            "cs:u,FAULTS,software/config=5/k,cs/period=3/,cs/name='a:b=1'/u,1:2:u,g{cs,faults:k}:u,"
            "mem:0x1000:w,syscalls:sys_enter_writ?:u,mem:0x2000/8:w"
        )
        self.call(new_perf(), "record", "-N", "-e", events, "-o", "theirs", "true")
        self.wick("record", "-e", events, "-o", "ours", "true")
        ours, theirs = (self.call(new_perf(), "evlist", "-g", "-i", name).out for name in ("ours", "theirs"))
        self.assertEqual(ours, theirs)


class Vendors(Case):
    def dry_run(self, *words):
        env = {"LIBPFM_FORCE_PMU": "skl", "SYSFS_PATH": str(mock_sysfs(self.folder / "sys", "intel"))}
        if os.uname().machine != "x86_64":
            self.skipTest("libpfm4 knows Intel's events only on x86")
        return self.attempt("record", "--dry-run", *words, "true", env=env)

    def test_encodings_are_those_of_intels_manual(self):
        cases = {
            ("-e", "mem_load_retired.l1_miss:pp"): {"config": "0x8d1", "precise_ip": "2"},
            ("-e", "UOPS_ISSUED:ANY:c=1:i"): {"config": "0x180010e"},
            ("-e", "cpu/uops_issued.any,cmask=2/"): {"config": "0x200010e"},
            ("-e", "l2_rqsts.miss/edge/k"): {"config": "0x43f24", "exclude_user": "1", "exclude_hv": "1"},
            ("--pfm-events", "BR_MISP_RETIRED:CONDITIONAL:u"): {"config": "0x1c5", "exclude_kernel": "1"},
        }
        for words, fields in cases.items():
            result = self.dry_run(*words)
            attrs = [dict(attr) for attr in attrs_in(result.out + result.err)]
            self.assertEqual(attrs, [{"type": "4"} | fields])

    def test_mistakes(self):
        self.assertIn("did you mean 'l2_rqsts.miss'?", self.dry_run("-e", "l2_rqsts.mis").err)
        self.assertIn("did you mean 'uops_issued.any'?", self.dry_run("-e", "uops_isued.any").err)
        self.assertIn("knows no event 'nothing'", self.dry_run("--pfm-events", "nothing").err)

    def test_the_library_is_loaded_only_for_them(self):
        for event, loads in (("cycles", False), ("perf::cs", True)):
            result = self.wick("record", "--dry-run", "-e", event, "true", env={"LD_DEBUG": "files"})
            self.assertEqual("libpfm" in result.err, loads)


class Real(SamplingCase):
    def events(self):
        return Counter(self.wick("script", "-F", "event").out.split())

    def test_a_mistake_has_a_caret(self):
        result = self.attempt("record", "-e", "cs,page-fauts:u", "touch", "ran")
        expected = "perfwick: unknown event 'page-fauts'; did you mean 'page-faults'?\n"
        self.assertEqual(result.err, expected + "    cs,page-fauts:u\n       ^~~~~~~~~~\n")
        self.assertEqual((result.status, self.files()), (129, []))

    def test_filters_are_for_the_last_events(self):
        need_tracepoints()
        copy = "dd if=/dev/zero of=/dev/null status=none"
        events = ("-e", "syscalls:sys_enter_write", "--filter", "count == 77", "--exclude-perf")
        events += ("-e", "syscalls:sys_exit_write")
        self.wick("record", *events, "sh", "-c", f"{copy} bs=77 count=5; {copy} bs=78 count=3")
        self.assertEqual(self.events(), {"syscalls:sys_enter_write:": 5, "syscalls:sys_exit_write:": 8})
        refused = self.attempt("record", *events[:3], "cont == 1", "true")
        self.assert_refused(refused, "refuses the filter 'cont == 1'.*fd, buf, count")

    def test_exclude_perf_covers_every_thread(self):
        self.check_exclude_perf()

    def test_exclude_perf_in_a_pid_namespace(self):
        inside = (tool("unshare"), "-pf", "--mount-proc")
        if self.start(*inside, "true").finish().status:
            self.skipTest("making namespaces is forbidden")
        self.check_exclude_perf(*inside)
        # The refusal quotes the whole filter, where a pid of this namespace would name a stranger.
        words = ("record", "-e", "syscalls:sys_enter_write", "--filter", "cont == 1", "--exclude-perf", "true")
        self.assert_refused(self.start(*inside, PERFWICK, *words).finish(), "refuses the filter 'cont == 1'")

    def check_exclude_perf(self, *prefix):
        need_tracepoints()
        record_self = (*prefix, "sh", "-c", 'exec "$0" record -p $$ "$@"', PERFWICK)
        until_it_grows = """until [ -s perf.data ]; do sleep 0.01; done; size=$(wc -c <perf.data)
            until [ $(wc -c <perf.data) -gt $size ]; do sleep 0.01; done"""
        events = ("-e", "syscalls:sys_enter_write", "--exclude-perf", "-e", "syscalls:sys_exit_write")
        self.call(*record_self, *events, "sh", "-c", until_it_grows)
        self.assertEqual(list(self.events()), ["syscalls:sys_exit_write:"])
        counted = ("-e", "{syscalls:sys_enter_write,syscalls:sys_exit_write}:S", "--exclude-perf")
        refused = self.start(*record_self, *counted, "true").finish()
        self.assert_refused(refused, "--exclude-perf may leave out")

    def test_a_breakpoint_sees_each_write(self):
        program = build("probed.cc", "-no-pie")
        address = re.search(r"(\w+) b _ZL3sum", self.call("nm", program).out)[1]
        self.wick("record", "-e", f"mem:0x{address}/8:w:u", program)
        self.assertEqual(sum(self.events().values()), 15 + 3 * 3 + 1)

    def test_a_weak_group(self):
        program = build("probed.cc", "-no-pie")
        address = re.search(r"(\w+) b _ZL3sum", self.call("nm", program).out)[1]
        events = f"{{faults:u,mem:0x{address}/8:w/name=writes/uD}}"
        self.assertIn("<not supported>,,writes", self.wick("stat", "-x,", "-e", events, program).err)
        self.assertIn("\n25,,writes", self.wick("stat", "-x,", "-e", events + ":W", program).err)

    def test_a_group_that_the_kernel_refuses(self):
        result = self.attempt("record", "-e", "{faults:u,cs:uD}", "true")
        self.assert_refused(result, "only a group's leader can be pinned")

    def test_refused_breakpoints(self):
        if os.uname().machine != "x86_64":
            self.skipTest("other CPUs have other limits")
        five = ",".join(f"mem:0x{number}000:w:u" for number in range(1, 6))
        causes = {five: "all in use", "mem:0x1001:w:u": "multiple of the length", "mem:0x1000:r:u": "use rw"}
        for events, cause in (causes | {"mem:0x1000/3:u": "that many bytes", "mem:8:wx:u": "either"}).items():
            self.assert_refused(self.attempt("record", "-e", events, "true"), cause)

    def test_tracepoints_without_privilege(self):
        need_tracepoints()
        if os.geteuid() or TRACEFS.stat().st_mode & 0o001:
            self.skipTest("needs root, and a tracefs that is closed to others")
        self.folder.chmod(0o777)
        program = shutil.copy(PERFWICK, self.folder)
        for words in (("record", "-e", "sched:sched_switch", "true"), ("list", "tracepoint")):
            result = self.start(program, *words, user=NOBODY, group=NOBODY, extra_groups=[]).finish()
            self.assertGreater(result.status, 0)
            self.assertIn(f"tracepoints need root, or the right to read {TRACEFS}", result.err)
