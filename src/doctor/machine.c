/* The course of a machine's examination, and its first part: what the machine is, and who asks. */
#include "doctor/checkup.h"

#include <inttypes.h>
#include <linux/capability.h>

#include "kernel/host.h"

static bool exists(const char *root, const char *path)
{
	AUTO(text_release) struct text contents = { 0 };
	return !host_read(&contents, 1, root, "%s", path);
}

static bool is_virtual(const struct kernel *kernel)
{
	AUTO(text_release) struct text text = { 0 };
	if (host_keyed_value(kernel, "cpuinfo", "flags", &text))
		return has_word(text_string(&text), "hypervisor");
	/* Only x86 has that flag. */
	if (exists(kernel->sys, "hypervisor/type"))
		return true;
	host_read_line(&text, kernel->sys, "class/dmi/id/product_name");
	return strstr(text_string(&text), "Virtual") || strstr(text_string(&text), "KVM");
}

static bool is_contained(const struct kernel *kernel)
{
	return exists(kernel->proc, "self/root/.dockerenv") ||
	       exists(kernel->proc, "self/root/run/.containerenv") ||
	       exists(kernel->proc, "self/root/run/systemd/container") ||
	       exists(kernel->proc, "self/root/var/run/secrets/kubernetes.io/serviceaccount/namespace");
}

static bool is_in_user_namespace(const struct kernel *kernel)
{
	AUTO(text_release) struct text map = { 0 };
	return host_read_line(&map, kernel->proc, "self/uid_map") &&
	       !ends_with(text_string(&map), " 4294967295");
}

static uint64_t own_status(const struct kernel *kernel, const char *key)
{
	AUTO(text_release) struct text value = { 0 };
	host_keyed_value(kernel, "self/status", key, &value);
	return strtoull(text_string(&value), NULL, 16);
}

static void add_capabilities(struct checkup *checkup)
{
	static const struct {
		unsigned number;
		const char *name;
	} useful[] = { { CAP_PERFMON, "CAP_PERFMON" },
		       { CAP_SYS_ADMIN, "CAP_SYS_ADMIN" },
		       { CAP_SYSLOG, "CAP_SYSLOG" },
		       { CAP_IPC_LOCK, "CAP_IPC_LOCK" },
		       { CAP_SYS_PTRACE, "CAP_SYS_PTRACE" } };
	uint64_t held = own_status(checkup->kernel, "CapEff");
	bool is_confined = is_in_user_namespace(checkup->kernel);
	checkup->has_perfmon = !is_confined && held & (BIT(CAP_PERFMON) | BIT(CAP_SYS_ADMIN));
	AUTO(text_release) struct text names = { 0 };
	for (size_t i = 0; i < ARRAY_LEN(useful); i++)
		if (held & BIT(useful[i].number))
			text_format(&names, "%s%s", names.len ? ", " : "", useful[i].name);
	if (names.len && is_confined)
		text_add_string(&names,
				"; but only in a user namespace, where they do not count for profiling");
	account_row(checkup->account, VERDICT_NONE, "Capabilities", "%s",
		    names.len ? text_string(&names) : "none that help to profile");
}

static const char *meaning_of_paranoia(const struct checkup *checkup)
{
	static const char *const meanings[] = {
		"users may profile anything",
		"users may profile the whole machine",
		"users may profile their own programs, and the kernel within those",
		"users may profile their own programs, in user space",
		"some kernels then let users profile nothing",
	};
	return checkup->has_perfmon ? "with these capabilities it does not apply"
				    : meanings[MIN(MAX(checkup->paranoia, -1), 3) + 1];
}

static void identify(struct checkup *checkup)
{
	const struct kernel *kernel = checkup->kernel;
	checkup->is_virtual = is_virtual(kernel);
	checkup->is_contained = is_contained(kernel);
	checkup->is_filtered = own_status(kernel, "Seccomp");
	checkup->paranoia = host_setting(kernel, "perf_event_paranoid", INT64_MIN);
	AUTO(text_release) struct text release = { 0 };
	host_read_line(&release, kernel->proc, "sys/kernel/osrelease");
	account_heading(checkup->account, "This machine");
	account_row(checkup->account, VERDICT_NONE, "System", "Linux %s, %zu CPU%s%s%s",
		    release.len ? text_string(&release) : "of unknown version", checkup->cpus.len,
		    plural(checkup->cpus.len), checkup->is_virtual ? ", a virtual machine" : "",
		    checkup->is_contained ? ", in a container" : "");
	add_capabilities(checkup);
	if (checkup->paranoia != INT64_MIN)
		account_row(checkup->account, VERDICT_NONE, "Paranoia",
			    "kernel.perf_event_paranoid is %" PRId64 ": %s", checkup->paranoia,
			    meaning_of_paranoia(checkup));
}

static void conclude(struct account *account)
{
	if (account->counts[VERDICT_BAD]) {
		account_paragraph(account,
				  "Nothing can be recorded here until the line marked BAD is mended. "
				  "Recordings from elsewhere can be read.");
		return;
	}
	account_paragraph(account, "Profiling works here.%s",
			  account->counts[VERDICT_NOTE] ? " A note matters only if you need what it names."
							: "");
	text_add_string(account->out, "Start with: perfwick profile -- COMMAND\n");
}

struct wick_error *doctor_examine_machine(const struct machine_facts *facts, struct account *account)
{
	struct checkup checkup = { facts, facts->kernel, account };
	struct wick_error *error = host_online_cpus(facts->kernel, &checkup.cpus);
	if (!error) {
		identify(&checkup);
		error = checkup_events(&checkup);
	}
	if (!error) {
		checkup_resources(&checkup);
		checkup_names(&checkup);
		conclude(account);
	}
	vec_release(&checkup.cpus);
	return error;
}
