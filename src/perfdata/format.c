#include "perfdata/format.h"

static const char *const from_kernel[] = {
	NULL,
	"MMAP",
	"LOST",
	"COMM",
	"EXIT",
	"THROTTLE",
	"UNTHROTTLE",
	"FORK",
	"READ",
	"SAMPLE",
	"MMAP2",
	"AUX",
	"ITRACE_START",
	"LOST_SAMPLES",
	"SWITCH",
	"SWITCH_CPU_WIDE",
	"NAMESPACES",
	"KSYMBOL",
	"BPF_EVENT",
	"CGROUP",
	"TEXT_POKE",
	"AUX_OUTPUT_HW_ID",
	"CALLCHAIN_DEFERRED",
};

static const char *const from_tool[RECORD_TYPE_LIMIT - RECORD_FIRST_FROM_TOOL] = {
	"ATTR",		 "EVENT_TYPE",	"TRACING_DATA",	  "BUILD_ID",	   "FINISHED_ROUND",   "ID_INDEX",
	"AUXTRACE_INFO", "AUXTRACE",	"AUXTRACE_ERROR", "THREAD_MAP",	   "CPU_MAP",	       "STAT_CONFIG",
	"STAT",		 "STAT_ROUND",	"EVENT_UPDATE",	  "TIME_CONV",	   "FEATURE",	       "COMPRESSED",
	"FINISHED_INIT", "COMPRESSED2", "BPF_METADATA",	  "SCHEDSTAT_CPU", "SCHEDSTAT_DOMAIN",
};

const char *record_type_name(uint32_t type)
{
	if (type < ARRAY_LEN(from_kernel))
		return from_kernel[type];
	if (type >= RECORD_FIRST_FROM_TOOL && type < RECORD_TYPE_LIMIT)
		return from_tool[type - RECORD_FIRST_FROM_TOOL];
	return NULL;
}
