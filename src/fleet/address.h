/* Where a fleet's tables are: http://HOST:PORT or https://HOST:PORT, and perhaps ?database=NAME. */
#pragma once

#include "base/error.h"
#include "base/text.h"

enum {
	LONGEST_SQL_NAME = 64
};

struct fleet_address {
	const char *url;    /* as given, and borrowed; it holds no secret */
	size_t server_size; /* how much of that comes before any '?' */
	const char *database;
};

/* An error never repeats the URL, which might hold a password. */
MUST_CHECK struct wick_error *fleet_address_parse(struct fleet_address *address, const char *url);
/* Whether what is sent there can be read on its way. */
bool fleet_address_is_exposed(const struct fleet_address *address);
/* A name that passes can stand between any quotes in SQL. `kind` is for the message. */
MUST_CHECK struct wick_error *sql_name_check(const char *kind, const char *name);
/* Appends text as a part of a URL's query. */
void url_add_escaped(struct text *url, const char *text);
