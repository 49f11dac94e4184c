#include "cli/perf_flags.h"

const char perf_commands[] =
	"annotate archive bench buildid-cache buildid-list c2c check config daemon data diff "
	"evlist ftrace help inject iostat kallsyms kmem kvm kwork list lock mem probe record report sched script stat test timechart top trace version";

const struct perf_flags perf_record_flags = {
	"BCDFGINPRSTWabcdegijkmnopqrstuvz",
	"affinity aio all-cgroups all-cpus all-kernel all-user aux-sample branch-any branch-filter "
	"buildid-all buildid-mmap call-graph cgroup clockid code-page-size compression-level control "
	"count cpu data data-mmap data-page-size debuginfod delay dry-run event exclude-perf filter freq "
	"intr-regs kcore kernel-callchains latency max-size mmap-flush mmap-pages namespaces no-bpf-event "
	"no-buffering no-buildid no-buildid-cache no-inherit no-samples num-thread-synthesize off-cpu "
	"off-cpu-thresh output overwrite per-thread period phys-data pid proc-map-timeout quiet "
	"raw-samples realtime running-time sample-cpu sample-identifier sample-mem-info setup-filter "
	"snapshot stat strict-freq switch-events switch-max-files switch-output switch-output-event synth "
	"tail-synthesize threads tid timestamp timestamp-boundary timestamp-filename transaction uid "
	"user-callchains user-regs verbose vmlinux weight",
};

const struct perf_flags perf_report_flags = {
	"CDFGHIMSTUbcdfgikmnpqstvwx",
	"addr2line addr2line-style asm-raw branch-history branch-stack call-graph children column-widths "
	"comms cpu demangle demangle-kernel disable-order disassembler-style dsos dump-raw-trace "
	"exclude-other field-separator fields force full-source-path group group-sort-idx header "
	"header-only hide-unresolved hierarchy ignore-callees ignore-vmlinux inline input inverted itrace "
	"kallsyms latency max-stack mem-mode mmaps modules ns objdump parallelism parent percent-limit "
	"percent-type percentage pid prefix prefix-strip pretty quiet raw-trace samples "
	"show-cpu-utilization show-info show-nr-samples show-on-off-events show-ref-call-graph "
	"show-total-period showcpuutilization skip-empty socket-filter sort source stats stdio "
	"stdio-color stitch-lbr switch-off switch-on symbol-filter symbols symfs tasks threads tid time "
	"time-quantum total-cycles tui unwind-style verbose vmlinux",
};

const struct perf_flags perf_script_flags = {
	"CDFGILSacdfgiklsv",
	"Latency addr-range addr2line all-cpus call-ret-trace call-trace comms cpu debug-mode deltatime "
	"demangle demangle-kernel dlarg dlfilter dsos dump-raw-trace dump-unsorted-raw-trace fields force "
	"full-source-path gen-script graph-function guest-code guestkallsyms guestmodules guestmount "
	"guestvmlinux header header-only hide-call-graph inline input insn-trace itrace kallsyms list "
	"list-dlfilters max-blocks max-stack merge-callchains ns per-event-dump pid reltime script "
	"show-bpf-events show-cgroup-events show-info show-kernel-path show-lost-events show-mmap-events "
	"show-namespace-events show-on-off-events show-round-events show-switch-events show-task-events "
	"show-text-poke-events stitch-lbr stop-bt switch-off switch-on symbols symfs tid time "
	"unwind-style verbose vmlinux xed",
};

const struct perf_flags perf_evlist_flags = { "Ffgiv", "force freq group input trace-fields verbose" };

const struct perf_flags perf_buildid_list_flags = { "Hfikmv",
						    "force input kernel kernel-maps verbose with-hits" };

const struct perf_flags perf_buildid_cache_flags = {
	"MPafklpruv",
	"add debuginfod force kcore list missing purge purge-all remove target-ns update verbose",
};

const struct perf_flags perf_stat_flags = {
	"ABCDGIMSTabdeijnoprtvx",
	"affinity all-cpus all-kernel all-user append big-num bpf-attr-map bpf-counters bpf-prog cgroup "
	"control cpu cputype delay detailed event field-separator filter for-each-cgroup hide-zero-events "
	"hybrid-merge interval-clear interval-count interval-print iostat json-output log-fd "
	"metric-no-group metric-no-merge metric-no-threshold metric-only metrics no-aggr no-csv-summary "
	"no-inherit no-merge null output per-cache per-cluster per-core per-die per-node per-socket "
	"per-thread percore-show-thread pfm-events pid pmu-filter post pre quiet record-tpebs repeat scale "
	"smi-cost summary sync table td-level tid timeout topdown tpebs-mode transaction verbose",
};

const struct perf_flags perf_annotate_flags = {
	"CDMPdfiklmnqsv",
	"addr2line asm-raw code-with-type cpu data-type demangle demangle-kernel disassembler-style dsos "
	"dump-raw-trace force full-paths group ignore-vmlinux input insn-stat itrace modules objdump "
	"percent-limit percent-type prefix prefix-strip print-line quiet show-nr-samples show-total-period "
	"skip-empty skip-missing source stdio stdio-color stdio2 symbol symfs tui type-stat verbose "
	"vmlinux",
};

const struct perf_flags perf_top_flags = {
	"CDEFGHKMUabcdefgijkmnprstuvwz",
	"addr2line all-cgroups all-cpus asm-raw branch-any branch-filter branch-history call-graph cgroup "
	"children column-widths comms count count-filter cpu delay demangle-kernel disassembler-style dsos "
	"dump-symtab entries event fields filter force freq group-sort-idx hide_kernel_symbols "
	"hide_user_symbols hierarchy ignore-callees ignore-vmlinux kallsyms max-stack mmap-pages "
	"namespaces no-bpf-event no-inherit num-thread-synthesize objdump overwrite percent-limit "
	"percentage pid prefix prefix-strip proc-map-timeout raw-trace realtime show-nr-samples "
	"show-on-off-events show-total-period sort source stdio stitch-lbr switch-off switch-on "
	"sym-annotate symbols tid tui uid verbose vmlinux zero",
};
