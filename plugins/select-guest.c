/* Keeps the samples of some virtual machines or vCPUs, or those of the host. */
#include <ctype.h>
#include <errno.h>
#include <perf/perf_dlfilter.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct perf_dlfilter_fns perf_dlfilter_fns;

enum {
	HOST = 0,
	ANY = -1
};

struct choice {
	long machine_pid, vcpu;
};

struct selection {
	bool has_kept;
	int count;
	struct choice choices[];
};

static bool take_number(const char **text, long *out)
{
	char *end;
	if (!isdigit((unsigned char)**text))
		return false;
	*out = strtol(*text, &end, 10);
	*text = end;
	return *out <= INT32_MAX;
}

static bool parse(const char *text, struct choice *choice)
{
	*choice = (struct choice){ HOST, ANY };
	if (!strcmp(text, "host"))
		return true;
	if (!strncmp(text, "guest", strlen("guest"))) {
		choice->machine_pid = ANY;
		text += strlen("guest");
	} else if (!take_number(&text, &choice->machine_pid) || choice->machine_pid == HOST) {
		return false;
	}
	return !*text || (*text++ == ':' && take_number(&text, &choice->vcpu) && !*text);
}

int start(void **data, void *ctx)
{
	int count;
	char **arguments = perf_dlfilter_fns.args(ctx, &count);
	int choices = count ? count : 1;
	struct selection *selection = malloc(sizeof(*selection) + (size_t)choices * sizeof(struct choice));
	if (!selection)
		return -ENOMEM;
	*selection = (struct selection){ .count = choices };
	for (int i = 0; i < choices; i++) {
		const char *text = count ? arguments[i] : "guest";
		if (!parse(text, &selection->choices[i])) {
			fprintf(stderr, "select-guest: '%s' is none of host, guest[:VCPU] and PID[:VCPU]\n",
				text);
			free(selection);
			return -EINVAL;
		}
	}
	*data = selection;
	return 0;
}

/* A guest's sample that the host took by itself tells its mode, but perhaps not its machine. */
static bool matches(const struct choice *choice, const struct perf_dlfilter_sample *sample)
{
	bool is_guest = sample->machine_pid || sample->cpumode == PERF_RECORD_MISC_GUEST_KERNEL ||
			sample->cpumode == PERF_RECORD_MISC_GUEST_USER;
	if (choice->machine_pid == HOST || !is_guest)
		return choice->machine_pid == HOST && !is_guest;
	return (choice->machine_pid == ANY || choice->machine_pid == sample->machine_pid) &&
	       (choice->vcpu == ANY || (sample->machine_pid && choice->vcpu == sample->vcpu));
}

int filter_event_early(void *data, const struct perf_dlfilter_sample *sample, void *ctx)
{
	(void)ctx;
	struct selection *selection = data;
	if (sample->size < offsetof(struct perf_dlfilter_sample, vcpu) + sizeof(sample->vcpu))
		return -ENOTSUP;
	for (int i = 0; i < selection->count; i++) {
		if (matches(&selection->choices[i], sample)) {
			selection->has_kept = true;
			return 0;
		}
	}
	return 1;
}

int stop(void *data, void *ctx)
{
	(void)ctx;
	struct selection *selection = data;
	if (selection && !selection->has_kept)
		fputs("select-guest: no sample matches; script -F machine_pid,vcpu shows what there is\n",
		      stderr);
	free(selection);
	return 0;
}

const char *filter_description(const char **details)
{
	*details = "Each --dlarg adds to what is kept: host, guest, guest:VCPU,\n"
		   "PID or PID:VCPU, where PID is that of the hypervisor.\n"
		   "Without any, the samples of all guests are kept.";
	return "Keep the samples of a guest, a vCPU or the host";
}
