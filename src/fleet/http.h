/* HTTP requests through libcurl, which is loaded when the first client is made. For one thread at a time. */
#pragma once

#include <stdatomic.h>

#include "base/error.h"
#include "base/text.h"

/* All is borrowed. */
struct http_options {
	const char *user, *password; /* may be NULL */
	const char *authorities;     /* a file of certificates to trust in place of the system's, or NULL */
	uint64_t timeout;	     /* for each request, in seconds */
	/* May be NULL. Any thread may set it to a clock_now(), at which requests are given up. */
	const _Atomic uint64_t *deadline;
};

/* A file in a form. */
struct http_part {
	const char *name;
	const struct text *bytes;
};

/* It has a body, or parts, or neither. */
struct http_request {
	const char *url;
	const struct text *gzipped_body;
	const struct http_part *parts;
	size_t part_count;
};

struct http_reply {
	long status;
	struct text body; /* as far as it came, even after an error */
	bool may_pass;	  /* after an error: trying again soon could help */
};

struct http;

MUST_CHECK struct wick_error *http_new(const struct http_options *options, struct http **out);
void http_free(struct http *http);
/* Any status counts as success, and no redirection is followed. The reply's body is emptied first. */
MUST_CHECK struct wick_error *http_post(struct http *http, const struct http_request *request,
					struct http_reply *reply);
