/* Which computer and which tool made a recording. */
#include <elf.h>
#include <stdio.h>
#include <sys/utsname.h>

#include "perfdata/header.h"

uint16_t host_machine(void)
{
#if defined(__x86_64__)
	return EM_X86_64;
#elif defined(__aarch64__)
	return EM_AARCH64;
#elif defined(__s390x__)
	return EM_S390;
#else
	return EM_NONE;
#endif
}

uint16_t header_machine(const struct header *header)
{
	static const struct {
		const char *prefix;
		uint16_t machine;
	} names[] = {
		{ "x86_64", EM_X86_64 }, { "aarch64", EM_AARCH64 },
		{ "arm64", EM_AARCH64 }, { "arm", EM_ARM },
		{ "i386", EM_386 },	 { "i486", EM_386 },
		{ "i586", EM_386 },	 { "i686", EM_386 },
		{ "s390", EM_S390 },	 { "ppc64", EM_PPC64 },
		{ "ppc", EM_PPC },	 { "riscv", EM_RISCV },
		{ "mips", EM_MIPS },	 { "loongarch", EM_LOONGARCH },
	};
	struct cursor stated = header_feature(header, FEATURE_E_MACHINE);
	uint16_t machine = (uint16_t)cursor_u32(&stated);
	if (machine)
		return machine;
	const char *arch = header_feature_string(header, FEATURE_ARCH);
	if (!arch)
		return host_machine();
	for (size_t i = 0; i < ARRAY_LEN(names); i++)
		if (starts_with(arch, names[i].prefix))
			return names[i].machine;
	return EM_NONE;
}

bool header_is_of_intel_model(const struct header *header, const char *models)
{
	const char *id = header_feature_string(header, FEATURE_CPUID);
	char model[4];
	return id && sscanf(id, "GenuineIntel,6,%3[0-9],", model) == 1 && has_word(models, model);
}

bool header_is_of_simpleperf(const struct header *header)
{
	struct cursor words = cursor_at(header_feature(header, FEATURE_CMDLINE), sizeof(uint32_t));
	if (starts_with(path_base(cursor_counted_string(&words)), "simpleperf"))
		return true;
	struct cursor facts = header_feature(header, FEATURE_DEVICE_FACTS);
	while (cursor_left(&facts))
		if (!strcmp(cursor_string(&facts), "simpleperf_version"))
			return true;
	return false;
}

static bool agrees(const struct header *header, unsigned feature, const char *here)
{
	const char *there = header_feature_string(header, feature);
	return !there || !strcmp(there, here);
}

bool header_may_be_of_this_kernel(const struct header *header)
{
	struct utsname names;
	return !uname(&names) && header_machine(header) == host_machine() &&
	       agrees(header, FEATURE_OSRELEASE, names.release) &&
	       agrees(header, FEATURE_HOSTNAME, names.nodename);
}
