#include "inject/guest_data.h"

#include "base/parse.h"
#include "base/text.h"

/* KVM shows an offset as a signed number. */
static bool parse_offset(const char *text, uint64_t *offset)
{
	bool is_negative = *text == '-';
	if (!parse_uint(text + is_negative, offset))
		return false;
	*offset = is_negative ? -*offset : *offset;
	return true;
}

struct wick_error *guest_data_parse(struct guest_data *data, const char *text)
{
	if (data->path)
		return error_new(
			"one guest is inserted at a time; give the result to inject again for the next");
	AUTO(heap_drop) char *path = strdup(text);
	TRY_ALLOC(path);
	char *rest = path;
	strsep(&rest, ",");
	const char *pid = strsep(&rest, ","), *offset = strsep(&rest, ","), *scale = rest;
	uint64_t number;
	*data = (struct guest_data){ .scale = 1 };
	if (!*path || !pid)
		return error_new("expected PATH,PID[,OFFSET[,SCALE]]");
	if (!parse_uint(pid, &number) || !number || number > INT32_MAX)
		return error_new("'%s' is not the pid of a hypervisor", pid);
	if (offset && !parse_offset(offset, &data->offset))
		return error_new("'%s' is not a TSC offset", offset);
	if (scale && (!parse_real(scale, &data->scale) || data->scale <= 0))
		return error_new("'%s' is not a scale above 0", scale);
	data->pid = (int32_t)number;
	data->path = MOVE(path);
	return NULL;
}

uint64_t guest_data_host_tsc(const struct guest_data *data, uint64_t guest_tsc)
{
	long double ticks = (long double)(guest_tsc - data->offset) / data->scale;
	return ticks < (long double)UINT64_MAX ? (uint64_t)ticks : UINT64_MAX;
}

void guest_data_release(struct guest_data *data)
{
	free(MOVE(data->path));
}
