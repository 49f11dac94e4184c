#include "kernel/topology.h"

#include <dirent.h>

#include "kernel/host.h"

static int32_t read_number(const struct kernel *kernel, int32_t cpu, const char *folder, const char *file)
{
	AUTO(text_release) struct text text = { 0 };
	if (host_read(&text, 32, kernel->sys, "devices/system/cpu/cpu%d/%s/%s", cpu, folder, file) ||
	    !text.len)
		return -1;
	return (int32_t)strtol(text.data, NULL, 10);
}

struct cpu_position topology_position(const struct kernel *kernel, int32_t cpu)
{
	return (struct cpu_position){ read_number(kernel, cpu, "topology", "physical_package_id"),
				      read_number(kernel, cpu, "topology", "die_id"),
				      read_number(kernel, cpu, "topology", "cluster_id"),
				      read_number(kernel, cpu, "topology", "core_id") };
}

int32_t topology_node(const struct kernel *kernel, int32_t cpu)
{
	AUTO(text_release) struct text path = { 0 };
	text_format(&path, "%s/devices/system/cpu/cpu%d", kernel->sys, cpu);
	DIR *folder = opendir(text_string(&path));
	if (!folder)
		return 0;
	uint64_t node = 0;
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (starts_with(entry->d_name, "node") && parse_uint(entry->d_name + strlen("node"), &node))
			break;
	closedir(folder);
	return (int32_t)node;
}

static bool holds_data(const struct kernel *kernel, int32_t cpu, const char *cache)
{
	AUTO(text_release) struct text type = { 0 };
	return host_read(&type, 32, kernel->sys, "devices/system/cpu/cpu%d/%s/type", cpu, cache) ||
	       !starts_with(type.data, "Instruction");
}

struct cpu_cache topology_cache(const struct kernel *kernel, int32_t cpu, int32_t level)
{
	struct cpu_cache found = { level, -1 };
	for (int index = 0;; index++) {
		AUTO(text_release) struct text folder = { 0 };
		text_format(&folder, "cache/index%d", index);
		const char *cache = text_string(&folder);
		int32_t own = read_number(kernel, cpu, cache, "level");
		if (own < 0)
			return found;
		/* As in perf, a cache goes by the first CPU that shares it. */
		if ((level == LAST_CACHE_LEVEL ? own > found.level : own == level) &&
		    holds_data(kernel, cpu, cache))
			found = (struct cpu_cache){ own, read_number(kernel, cpu, cache, "shared_cpu_list") };
	}
}
