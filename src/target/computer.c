#include "target/computer.h"

#include <errno.h>
#include <sys/utsname.h>

#include "kernel/host.h"
#include "kernel/topology.h"
#include "perfdata/encode.h"

static struct wick_error *set_string(struct header *header, unsigned feature, const char *string)
{
	AUTO(text_release) struct text section = { 0 };
	put_counted(&section, string);
	TRY_ALLOC(!section.failed);
	return header_set_feature(header, feature, section.data, section.len);
}

static struct wick_error *describe_system(struct header *header)
{
	struct utsname names;
	if (uname(&names))
		return error_from_errno(errno, "cannot read the kernel's version");
	TRY(set_string(header, FEATURE_HOSTNAME, names.nodename));
	TRY(set_string(header, FEATURE_OSRELEASE, names.release));
	TRY(set_string(header, FEATURE_ARCH, names.machine));
	return set_string(header, FEATURE_VERSION, "perfwick " WICK_VERSION);
}

/* In the forms that perf's tables of vendors' events go by: those of x86, and of arm64. */
static bool add_identity(const struct kernel *kernel, struct text *out)
{
	static const char *const keys[] = { "vendor_id", "cpu family", "model", "stepping" };
	size_t found = 0;
	while (found < ARRAY_LEN(keys) && host_keyed_value(kernel, "cpuinfo", keys[found], out))
		if (++found < ARRAY_LEN(keys))
			text_add_char(out, ',');
	if (found)
		return found == ARRAY_LEN(keys);
	if (host_read(out, 32, kernel->sys, "devices/system/cpu/cpu0/regs/identification/midr_el1"))
		return false;
	out->len = strcspn(out->data, "\n");
	return true;
}

/* perf works out what the section has left from the strings' lengths, taking its own padding for granted. */
static void put_list(struct text *out, const char *list)
{
	size_t length = strlen(list), size = ALIGN_UP(length + 1, 64);
	put_u32(out, (uint32_t)size);
	text_add(out, list, length);
	text_add_repeated(out, 0, size - length);
}

/* Appends the distinct lists that this file of each CPU holds, after their number. Returns the number. */
static uint32_t put_siblings(struct text *out, const struct kernel *kernel, int32_t cpus, const char *file)
{
	AUTO(vec_drop) struct number_list listed = { 0 };
	AUTO(text_release) struct text lists = { 0 };
	uint32_t count = 0;
	for (int32_t cpu = 0; cpu < cpus; cpu++) {
		AUTO(text_release) struct text list = { 0 };
		if (number_list_has(&listed, cpu) ||
		    host_read(&list, KIB(64), kernel->sys, "devices/system/cpu/cpu%d/topology/%s", cpu, file))
			continue;
		*strchrnul(list.data, '\n') = '\0';
		struct wick_error *error = number_list_parse_cpus(&listed, list.data);
		if (!error) {
			put_list(&lists, list.data);
			count++;
		}
		error_free(error);
	}
	put_u32(out, count);
	text_add(out, lists.data, lists.len);
	out->failed |= lists.failed;
	return count;
}

static struct wick_error *describe_topology(struct header *header, const struct kernel *kernel, int32_t cpus)
{
	AUTO(text_release) struct text section = { 0 }, die_ids = { 0 };
	if (!put_siblings(&section, kernel, cpus, "core_siblings_list"))
		return NULL;
	put_siblings(&section, kernel, cpus, "thread_siblings_list");
	for (int32_t cpu = 0; cpu < cpus; cpu++) {
		struct cpu_position position = topology_position(kernel, cpu);
		put_u32(&section, (uint32_t)position.core);
		put_u32(&section, (uint32_t)position.socket);
		put_u32(&die_ids, (uint32_t)position.die);
	}
	size_t without_dies = section.len;
	if (put_siblings(&section, kernel, cpus, "die_cpus_list"))
		text_add(&section, die_ids.data, die_ids.len);
	else
		section.len = without_dies;
	TRY_ALLOC(!section.failed && !die_ids.failed);
	return header_set_feature(header, FEATURE_CPU_TOPOLOGY, section.data, section.len);
}

static struct wick_error *describe_hardware(struct header *header, const struct kernel *kernel)
{
	AUTO(text_release) struct text name = { 0 }, identity = { 0 }, memory = { 0 };
	if (host_keyed_value(kernel, "cpuinfo", "model name", &name))
		TRY(set_string(header, FEATURE_CPUDESC, text_string(&name)));
	if (add_identity(kernel, &identity))
		TRY(set_string(header, FEATURE_CPUID, text_string(&identity)));
	if (host_keyed_value(kernel, "meminfo", "MemTotal", &memory)) {
		uint64_t kibibytes = strtoull(text_string(&memory), NULL, 10);
		TRY(header_set_feature(header, FEATURE_TOTAL_MEM, &kibibytes, sizeof(kibibytes)));
	}
	int32_t cpus[] = { (int32_t)sysconf(_SC_NPROCESSORS_CONF), (int32_t)sysconf(_SC_NPROCESSORS_ONLN) };
	TRY(header_set_feature(header, FEATURE_NRCPUS, cpus, sizeof(cpus)));
	return describe_topology(header, kernel, cpus[0]);
}

struct wick_error *computer_describe(struct header *header, const struct kernel *kernel,
				     char *const *command_line)
{
	TRY(describe_system(header));
	TRY(describe_hardware(header, kernel));
	uint32_t count = 0;
	while (command_line && command_line[count])
		count++;
	AUTO(text_release) struct text section = { 0 };
	put_u32(&section, count);
	for (uint32_t i = 0; i < count; i++)
		put_counted(&section, command_line[i]);
	TRY_ALLOC(!section.failed);
	return header_set_feature(header, FEATURE_CMDLINE, section.data, section.len);
}
