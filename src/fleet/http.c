#include "fleet/http.h"

#define CURL_DISABLE_TYPECHECK /* its macros would call the functions by name */
#include <curl/curl.h>
#include <inttypes.h>

#include "base/clock.h"
#include "base/shared_library.h"

#define CURL_SONAME "libcurl.so.4"

enum {
	SECONDS_TO_CONNECT = 10
};

/* The library brings some thirty others with it, which no other command should wait for. */
struct curl_library {
	__typeof__(curl_easy_init) *easy_init;
	__typeof__(curl_easy_cleanup) *easy_cleanup;
	__typeof__(curl_easy_reset) *easy_reset;
	__typeof__(curl_easy_setopt) *easy_setopt;
	__typeof__(curl_easy_perform) *easy_perform;
	__typeof__(curl_easy_getinfo) *easy_getinfo;
	__typeof__(curl_easy_strerror) *easy_strerror;
	__typeof__(curl_slist_append) *slist_append;
	__typeof__(curl_slist_free_all) *slist_free_all;
	__typeof__(curl_mime_init) *mime_init;
	__typeof__(curl_mime_free) *mime_free;
	__typeof__(curl_mime_addpart) *mime_addpart;
	__typeof__(curl_mime_name) *mime_name;
	__typeof__(curl_mime_filename) *mime_filename;
	__typeof__(curl_mime_data) *mime_data;
};

struct http {
	struct http_options options;
	struct curl_library curl;
	CURL *handle; /* it keeps the connection from one request to the next */
	char cause[CURL_ERROR_SIZE];
};

static struct wick_error *load_library(struct curl_library *curl)
{
	struct shared_library library = shared_library_open(CURL_SONAME);
#define LOAD(name) curl->name = shared_library_find(&library, "curl_" #name)
	LOAD(easy_init);
	LOAD(easy_cleanup);
	LOAD(easy_reset);
	LOAD(easy_setopt);
	LOAD(easy_perform);
	LOAD(easy_getinfo);
	LOAD(easy_strerror);
	LOAD(slist_append);
	LOAD(slist_free_all);
	LOAD(mime_init);
	LOAD(mime_free);
	LOAD(mime_addpart);
	LOAD(mime_name);
	LOAD(mime_filename);
	LOAD(mime_data);
#undef LOAD
	return shared_library_check(&library, "a fleet", "libcurl");
}

struct wick_error *http_new(const struct http_options *options, struct http **out)
{
	AUTO(heap_drop) struct http *http = calloc(1, sizeof(*http));
	TRY_ALLOC(http);
	http->options = *options;
	TRY(load_library(&http->curl));
	TRY_ALLOC(http->handle = http->curl.easy_init());
	*out = MOVE(http);
	return NULL;
}

void http_free(struct http *http)
{
	if (http)
		http->curl.easy_cleanup(http->handle);
	free(http);
}

static size_t take_bytes(char *bytes, size_t one, size_t count, void *body)
{
	text_add(body, bytes, one * count);
	return ((struct text *)body)->failed ? 0 : one * count;
}

static int is_past_deadline(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
			    curl_off_t sent)
{
	(void)to_get, (void)got, (void)to_send, (void)sent;
	const _Atomic uint64_t *deadline = ((const struct http *)context)->options.deadline;
	return deadline && *deadline && clock_now() >= *deadline;
}

#define SET(option, value) (http->curl.easy_setopt(http->handle, CURLOPT_##option, value) == CURLE_OK)

static bool set_options(struct http *http, const char *url, struct text *body)
{
	const struct http_options *options = &http->options;
	http->curl.easy_reset(http->handle);
	*http->cause = 0;
	return SET(URL, url) && SET(NOSIGNAL, 1L) && SET(USERAGENT, "perfwick/" WICK_VERSION) &&
	       SET(ERRORBUFFER, http->cause) && SET(WRITEFUNCTION, take_bytes) && SET(WRITEDATA, body) &&
	       SET(XFERINFOFUNCTION, is_past_deadline) && SET(XFERINFODATA, http) && SET(NOPROGRESS, 0L) &&
	       SET(TIMEOUT, (long)options->timeout) && SET(CONNECTTIMEOUT, (long)SECONDS_TO_CONNECT) &&
	       SET(SSL_VERIFYPEER, 1L) && SET(SSL_VERIFYHOST, 2L) &&
	       (!options->authorities || (SET(CAINFO, options->authorities) && SET(CAPATH, NULL))) &&
	       (!options->user || (SET(USERNAME, options->user) && SET(PASSWORD, options->password ?: "")));
}

static const char *bytes_of(const struct text *text)
{
	return text && text->len ? text->data : "";
}

static bool set_form(struct http *http, const struct http_request *request, curl_mime **form)
{
	const struct curl_library *curl = &http->curl;
	if (!(*form = curl->mime_init(http->handle)))
		return false;
	for (size_t i = 0; i < request->part_count; i++) {
		const struct http_part *given = &request->parts[i];
		curl_mimepart *part = curl->mime_addpart(*form);
		if (!part || given->bytes->failed || curl->mime_name(part, given->name) ||
		    curl->mime_filename(part, given->name) ||
		    curl->mime_data(part, bytes_of(given->bytes), given->bytes->len))
			return false;
	}
	return SET(MIMEPOST, *form);
}

static bool set_body(struct http *http, const struct text *body)
{
	return SET(POSTFIELDSIZE_LARGE, (curl_off_t)(body ? body->len : 0)) &&
	       SET(POSTFIELDS, bytes_of(body));
}

static bool set_headers(struct http *http, const struct http_request *request, struct curl_slist **list)
{
	/* Without the first, each large request would wait for leave to send its body. */
	const char *lines[] = { "Expect:",
				request->part_count ? NULL : "Content-Type: application/octet-stream",
				request->gzipped_body ? "Content-Encoding: gzip" : NULL };
	for (size_t i = 0; i < ARRAY_LEN(lines) && lines[i]; i++) {
		struct curl_slist *longer = http->curl.slist_append(*list, lines[i]);
		if (!longer)
			return false;
		*list = longer;
	}
	return SET(HTTPHEADER, *list);
}

#undef SET

static bool may_pass(CURLcode code)
{
	return code == CURLE_COULDNT_CONNECT || code == CURLE_COULDNT_RESOLVE_HOST ||
	       code == CURLE_PARTIAL_FILE || code == CURLE_GOT_NOTHING || code == CURLE_SEND_ERROR ||
	       code == CURLE_RECV_ERROR || code == CURLE_SEND_FAIL_REWIND || code == CURLE_HTTP2 ||
	       code == CURLE_HTTP2_STREAM;
}

static bool was_connected(const struct http *http)
{
	long sent = 0;
	http->curl.easy_getinfo(http->handle, CURLINFO_REQUEST_SIZE, &sent);
	return sent > 0;
}

static struct wick_error *failure_of(const struct http *http, CURLcode code)
{
	const char *cause = *http->cause ? http->cause : http->curl.easy_strerror(code);
	switch (code) {
	case CURLE_OPERATION_TIMEDOUT:
		return error_new("no answer in time (%s); --timeout allows more than %" PRIu64 " s", cause,
				 http->options.timeout);
	case CURLE_ABORTED_BY_CALLBACK:
		return error_new("no answer within a few seconds");
	case CURLE_PEER_FAILED_VERIFICATION:
		return error_new("its certificate is not trusted (%s); SSL_CERT_FILE names other authorities",
				 cause);
	default:
		return error_new("%s", cause);
	}
}

struct wick_error *http_post(struct http *http, const struct http_request *request, struct http_reply *reply)
{
	reply->status = 0;
	reply->body.len = 0;
	curl_mime *form = NULL;
	struct curl_slist *headers = NULL;
	bool is_set = set_options(http, request->url, &reply->body) && set_headers(http, request, &headers) &&
		      (request->part_count ? set_form(http, request, &form)
					   : set_body(http, request->gzipped_body));
	CURLcode code = is_set ? http->curl.easy_perform(http->handle) : CURLE_OUT_OF_MEMORY;
	http->curl.easy_getinfo(http->handle, CURLINFO_RESPONSE_CODE, &reply->status);
	http->curl.mime_free(form);
	http->curl.slist_free_all(headers);
	if (code == CURLE_OPERATION_TIMEDOUT && !was_connected(http))
		code = CURLE_COULDNT_CONNECT;
	reply->may_pass = may_pass(code);
	TRY_ALLOC(!reply->body.failed);
	return code ? failure_of(http, code) : NULL;
}
