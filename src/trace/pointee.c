#include "trace/pointee.h"

#include <arpa/inet.h>

#include "trace/digits.h"
#include "trace/scan.h"

/* Groups of bytes in hex. Each character of `sizes` is the size of one group. */
static bool add_groups(struct cursor bytes, const char *sizes, char separator, struct text *out)
{
	for (; *sizes; sizes++) {
		add_hex_bytes(out, cursor_split(&bytes, (uint64_t)(*sizes - '0'), 1), "");
		if (sizes[1])
			text_add_char(out, separator);
	}
	return !bytes.failed;
}

static bool add_mac(struct cursor bytes, struct text *out)
{
	return add_groups(bytes, "111111", ':', out);
}

static bool add_uuid(struct cursor bytes, struct text *out)
{
	return add_groups(bytes, "42226", '-', out);
}

static bool add_full_ipv6(struct cursor bytes, struct text *out)
{
	return add_groups(bytes, "22222222", ':', out);
}

static bool add_ipv4(struct cursor bytes, struct text *out)
{
	for (int i = 0; i < 4; i++) {
		text_add_string(out, i ? "." : "");
		text_add_decimal(out, cursor_u8(&bytes), 0);
	}
	return !bytes.failed;
}

static bool add_ipv6(struct cursor bytes, struct text *out)
{
	char text[INET6_ADDRSTRLEN];
	const uint8_t *address = cursor_take(&bytes, 16, 1);
	if (!address || !inet_ntop(AF_INET6, address, text, sizeof(text)))
		return false;
	text_add_string(out, text);
	return true;
}

/* A struct sockaddr_in or sockaddr_in6. */
static bool add_socket(struct cursor bytes, bool with_port, struct text *out)
{
	uint16_t family = cursor_u16(&bytes);
	bytes.swap = !HOST_BIG_ENDIAN;
	uint16_t port = cursor_u16(&bytes);
	bool is_bracketed = with_port && family == AF_INET6;
	text_add_string(out, is_bracketed ? "[" : "");
	if (family == AF_INET ? !add_ipv4(bytes, out)
			      : family != AF_INET6 || !add_ipv6(cursor_at(bytes, 4), out))
		return false;
	if (with_port) {
		text_add_string(out, is_bracketed ? "]:" : ":");
		text_add_decimal(out, port, 0);
	}
	return true;
}

static bool add_host(struct cursor bytes, struct text *out)
{
	return add_socket(bytes, false, out);
}

static bool add_host_and_port(struct cursor bytes, struct text *out)
{
	return add_socket(bytes, true, out);
}

pointee_printer *pointee_printer_for(struct cursor letters)
{
	static const struct {
		const char *letters;
		pointee_printer *print;
	} printers[] = {
		{ "M", add_mac },	 { "U", add_uuid },
		{ "Ub", add_uuid },	 { "I4", add_ipv4 },
		{ "I6", add_full_ipv6 }, { "I6c", add_ipv6 },
		{ "ISc", add_host },	 { "ISpc", add_host_and_port },
	};
	for (size_t i = 0; i < ARRAY_LEN(printers); i++)
		if (scan_equals(letters, printers[i].letters))
			return printers[i].print;
	return NULL;
}
