#include "fleet/address.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdio.h>

#define USUAL_DATABASE "perfwick"
#define DATABASE_KEY "?database="

struct wick_error *sql_name_check(const char *kind, const char *name)
{
	size_t size = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-");
	if (size && !name[size] && size <= LONGEST_SQL_NAME)
		return NULL;
	return error_new("the name of a %s is up to %d letters, digits, '_' and '-'", kind, LONGEST_SQL_NAME);
}

/* NULL if the URL has another scheme, or none. */
static const char *host_of(const char *url)
{
	return starts_with(url, "http://") || starts_with(url, "https://") ? strchr(url, '/') + 2 : NULL;
}

struct wick_error *fleet_address_parse(struct fleet_address *address, const char *url)
{
	const char *host = host_of(url), *query = strchrnul(url, '?');
	if (strchr(url, '@') || (*query && (!starts_with(query, DATABASE_KEY) || strchr(query, '&'))))
		return error_new(
			"a URL can say only " DATABASE_KEY
			"NAME beside the server; give a user and password with --credentials, or in CLICKHOUSE_USER and CLICKHOUSE_PASSWORD");
	bool is_plain = true;
	for (const char *letter = url; *letter; letter++)
		is_plain &= *letter > ' ' && *letter <= '~' && *letter != '#';
	if (!host || !strcspn(host, ":/?") || !is_plain)
		return error_new("that is not the URL of a ClickHouse server, such as http://localhost:8123");
	*address = (struct fleet_address){ url, (size_t)(query - url),
					   *query ? query + strlen(DATABASE_KEY) : USUAL_DATABASE };
	return sql_name_check("database", address->database);
}

bool fleet_address_is_exposed(const struct fleet_address *address)
{
	const char *host = host_of(address->url);
	char name[INET_ADDRSTRLEN + 1];
	snprintf(name, sizeof(name), "%.*s", (int)strcspn(host, ":/?"), host);
	struct in_addr number;
	bool is_loopback =
		!strcmp(name, "localhost") || starts_with(host, "[::1]") ||
		(inet_pton(AF_INET, name, &number) == 1 && ntohl(number.s_addr) >> 24 == IN_LOOPBACKNET);
	return !is_loopback && !starts_with(address->url, "https:");
}

void url_add_escaped(struct text *url, const char *text)
{
	for (; *text; text++) {
		if ((isascii(*text) && isalnum(*text)) || strchr("-._", *text))
			text_add_char(url, *text);
		else
			text_format(url, "%%%02X", (unsigned char)*text);
	}
}
