"""`report` lays out what perf 7.3 records as perf 7.3 does."""

import functools
import re
import shlex
import tempfile
from pathlib import Path

from harness import Case, Job, common_folder, new_perf, succeed
from perf_text import report_lines
from programs import FRAME_POINTERS, build, need_sampling

TRACEPOINTS = "sched:sched_process_exec,sched:sched_process_exit,sched:sched_switch"


@functools.cache
def recording(options: str) -> Path:
    """Of three programs, one of which has threads."""
    folder = Path(tempfile.mkdtemp(dir=common_folder()))
    script = f"{build('shares.c', *FRAME_POINTERS)} 60; {build('threads.c', *FRAME_POINTERS)} 20; true"
    succeed([new_perf(), "record", "-q", *options.split(), "--", "sh", "-c", script], folder)
    return folder / "perf.data"


class Layouts(Case):
    def setUp(self) -> None:
        need_sampling()
        super().setUp()

    def both(self, options: str, line: str) -> tuple[str, str]:
        words = ["report", "--stdio", "-i", str(recording(options)), *shlex.split(line)]
        return self.wick(*words).out, self.call(new_perf(), *words).out

    def compare(self, options: str, *lines: str, in_order: bool = False) -> None:
        for line in lines:
            with self.subTest(line):
                ours, theirs = map(report_lines, self.both(options, line))
                self.assertTrue(any(line and not line.startswith("#") for line in ours))
                self.assertEqual(*((ours, theirs) if in_order else (sorted(ours), sorted(theirs))))

    def test_columns(self) -> None:
        self.compare(
            "-e cpu-clock:u --sample-cpu",
            "-F sample,comm,period",
            "-F comm,overhead -s cpu",
            "-F +period,pid -s comm",
            "-F overhead_children,comm -s comm",
            "-s period,comm",
            "-s comm,cpu -n -t ';'",
            "-s comm,pid -w 12,4,30",
            "-s comm --show-cpu-utilization",
            "-s socket,time,comm_nodigit --time-quantum 20ms",
            "-s time --ns",
            in_order=True,
        )
        self.compare("-e cpu-clock:u --sample-cpu", "-s addr", "-s comm,sym --symbol-filter eav")

    def test_hierarchy(self) -> None:
        self.compare(
            "-e cpu-clock:u --sample-cpu",
            "-H -s comm,pid,cpu -n",
            "-H -s comm,time --time-quantum 1ms --percent-limit 10",
            "-H -s '{comm,cpu},pid' -t ,",
            "-H -F overhead,sample,comm,pid",
            "-H -s comm,pid --comms left",
            in_order=True,
        )

    def test_groups(self) -> None:
        self.compare(
            "-e {cpu-clock:u,page-faults:u}",
            "-s comm -n",
            "-s comm --no-group",
            "-s comm --group-sort-idx 1",
            "-s comm,pid -H",
        )
        self.compare("-e {cpu-clock,page-faults,task-clock}:Su", "-s comm --show-total-period")
        self.compare("-e cpu-clock:u,page-faults:u", "-s comm", "-s comm --group", "-s comm --group -t ,")
        path = recording("-e {cpu-clock:u,page-faults:u}")
        self.assertEqual(self.wick("evlist", "-g", "-i", path).out, "{cpu-clock:u,page-faults:u}\n")

    def test_parents(self) -> None:
        self.compare("-g -e cpu-clock:u", "-g none -s comm -p 'work|heavy'", "-g none -s comm -p light -x")

    def test_latency(self) -> None:
        self.compare(
            "--latency -e cpu-clock:u",
            "-s comm",
            "-s comm --latency",
            "-H -s latency,parallelism,comm --parallelism 1,2",
        )

    def test_page_faults_as_memory_accesses(self) -> None:
        self.compare("-d --data-page-size -e page-faults:u -c 1", "--mem-mode -s data_page_size,mem,tlb")

    def test_cgroups(self) -> None:
        need_sampling("kernel")
        self.compare("-e cpu-clock:u --all-cgroups --namespaces", "-s cgroup,cgroup_id,comm")

    def test_tracepoints(self) -> None:
        if Job([new_perf(), "record", "-e", TRACEPOINTS, "true"], self.folder).finish().status:
            self.skipTest("perf cannot record tracepoints here")
        self.compare(f"-e {TRACEPOINTS}", "", "-s pid,prev_state,prio", "-s exec.*", "-s %1.old_pid/raw")

    def test_tasks(self) -> None:
        self.compare("-e cpu-clock:u --sample-cpu", "--tasks", in_order=True)
        # perf calls every mapping shared, and keeps those from before an exec.
        ours, theirs = self.both("-e cpu-clock:u --sample-cpu", "--mmaps")
        self.assertRegex(ours, r"\| +shares\n +\w+-\w+ r-xp \w{8} \w+ /.*/shares\n")
        self.assertLessEqual(set(ours.splitlines()), set(theirs.replace("r-xs", "r-xp").splitlines()))

    def test_header(self) -> None:
        for line in ("--header-only", "--header-only -I"):
            ours, theirs = self.both("-k monotonic -e cpu-clock:u", line)
            self.assertIn("# reference time: ", ours)
            self.assertEqual(ours, theirs)

    def test_dump(self) -> None:
        ours, theirs = (
            re.findall(r"^(.*PERF_RECORD_(?:SAMPLE|COMM|EXIT).*| +TOTAL events.*)$", text, re.MULTILINE)
            for text in self.both("-e cpu-clock:u --sample-cpu", "-D")
        )
        self.assertTrue(ours)
        self.assertEqual(ours, theirs)
