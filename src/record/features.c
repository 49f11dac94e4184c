#include "record/features.h"

#include <errno.h>
#include <sys/utsname.h>

#include "kernel/host.h"
#include "perfdata/encode.h"
#include "perfdata/sideband.h"

/* Empties the section for the next use. */
static struct wick_error *set(struct header *header, unsigned feature, struct text *section)
{
	size_t size = section->len;
	section->len = 0;
	TRY_ALLOC(!section->failed);
	return size ? header_set_feature(header, feature, section->data, size) : NULL;
}

static struct wick_error *set_string(struct header *header, unsigned feature, const char *string)
{
	AUTO(text_release) struct text section = { 0 };
	put_counted(&section, string);
	return set(header, feature, &section);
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

static struct wick_error *describe_hardware(struct header *header, const struct kernel *kernel)
{
	AUTO(text_release) struct text value = { 0 };
	if (host_keyed_value(kernel, "cpuinfo", "model name", &value))
		TRY(set_string(header, FEATURE_CPUDESC, text_string(&value)));
	value.len = 0;
	if (host_keyed_value(kernel, "meminfo", "MemTotal", &value)) {
		uint64_t kibibytes = strtoull(text_string(&value), NULL, 10);
		TRY(header_set_feature(header, FEATURE_TOTAL_MEM, &kibibytes, sizeof(kibibytes)));
	}
	uint32_t cpus[] = { (uint32_t)sysconf(_SC_NPROCESSORS_CONF),
			    (uint32_t)sysconf(_SC_NPROCESSORS_ONLN) };
	return header_set_feature(header, FEATURE_NRCPUS, cpus, sizeof(cpus));
}

static void put_kernel_build_id(struct text *section, const struct kernel *kernel)
{
	struct build_id_record entry = { host_kernel_build_id(kernel), PERF_RECORD_MISC_KERNEL, KERNEL_NAME };
	if (entry.build_id.size)
		build_id_encode(section, &entry);
}

struct wick_error *features_describe_host(struct header *header, const struct kernel *kernel,
					  char *const *arguments)
{
	TRY(describe_system(header));
	TRY(describe_hardware(header, kernel));
	AUTO(text_release) struct text section = { 0 };
	put_kernel_build_id(&section, kernel);
	TRY(set(header, FEATURE_BUILD_ID, &section));
	uint32_t count = 0;
	while (arguments && arguments[count])
		count++;
	put_u32(&section, count);
	for (uint32_t i = 0; i < count; i++)
		put_counted(&section, arguments[i]);
	return set(header, FEATURE_CMDLINE, &section);
}
