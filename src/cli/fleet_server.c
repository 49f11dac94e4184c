#include "cli/fleet_server.h"

#include <errno.h>

#include "cli/environment.h"
#include "fleet/labels.h"
#include "fleet/moments.h"

#define USER_VARIABLE "CLICKHOUSE_USER"
#define PASSWORD_VARIABLE "CLICKHOUSE_PASSWORD"

enum {
	USUAL_TIMEOUT = 120,
	LONGEST_CREDENTIALS = 4096
};

static struct wick_error *url_option(void *field, const char *text)
{
	struct server_arguments *arguments = field;
	struct fleet_address address;
	TRY(fleet_address_parse(&address, text));
	TRY_ALLOC(vec_push(&arguments->addresses, address));
	return NULL;
}

/* Somebody will give the secret itself, so this says nothing of what was given. */
static struct wick_error *credentials_option(void *field, const char *text)
{
	if (access(text, R_OK))
		return error_from_errno(
			errno, "it takes the name of a file that holds USER:PASSWORD, and cannot read that");
	return string_option(field, text);
}

struct wick_error *label_option(void *field, const char *text)
{
	return labels_add(field, text, false);
}

struct wick_error *duration_option(void *field, const char *text)
{
	return duration_parse(field, text);
}

static struct wick_error *timeout_option(void *field, const char *text)
{
	TRY(duration_parse(field, text));
	return *(uint64_t *)field <= UINT64_C(24) * 60 * 60 ? NULL
							    : error_new("'%s' is more than a day", text);
}

#define FIELD(name) offsetof(struct server_arguments, name)
const struct option_spec server_options[] = {
	{ 0, "url", OPTION_VALUE, 0,
	  "a fleet's ClickHouse server, such as http://db:8123;\n?database=NAME picks another than perfwick",
	  "URL", url_option },
	{ 0, "credentials", OPTION_VALUE, FIELD(credentials),
	  "a file that holds USER:PASSWORD for it; else\nCLICKHOUSE_USER and CLICKHOUSE_PASSWORD are used",
	  "FILE", credentials_option },
	{ 0, "timeout", OPTION_VALUE, FIELD(timeout), "how long to wait for each of its answers (120s)",
	  "DURATION", timeout_option },
	{ 0 },
};

static struct wick_error *keep_credentials(struct text *secrets, const char *user, const char *password)
{
	text_add(secrets, user, strlen(user) + 1);
	text_add(secrets, password, strlen(password) + 1);
	TRY_ALLOC(!secrets->failed);
	return NULL;
}

static struct wick_error *read_credentials(struct server_arguments *arguments)
{
	AUTO(text_release) struct text file = { 0 };
	int code = file_read(arguments->credentials, LONGEST_CREDENTIALS, &file);
	if (code)
		return error_from_errno(code, "cannot read %s", arguments->credentials);
	text_add_char(&file, 0);
	TRY_ALLOC(!file.failed);
	char *rest = file.data, *line = next_line(&rest), *colon = line ? strchr(line, ':') : NULL;
	if (!colon || colon == line)
		return error_new("%s does not start with a line USER:PASSWORD", arguments->credentials);
	*colon = 0;
	return keep_credentials(&arguments->secrets, line, colon + 1);
}

static struct wick_error *copy_credentials(struct text *secrets)
{
	const char *user = environment_value(USER_VARIABLE), *password = environment_value(PASSWORD_VARIABLE);
	if (!user)
		user = password ? "default" : "";
	return keep_credentials(secrets, user, password ?: "");
}

struct wick_error *server_prepare(struct server_arguments *arguments, size_t index, struct notifier notifier,
				  struct clickhouse_options *out)
{
	if (!arguments->secrets.len)
		TRY(arguments->credentials ? read_credentials(arguments)
					   : copy_credentials(&arguments->secrets));
	const char *user = arguments->secrets.data, *password = user + strlen(user) + 1;
	struct http_options http = { *user ? user : NULL, *user ? password : NULL,
				     environment_value("SSL_CERT_FILE"),
				     arguments->timeout ?: USUAL_TIMEOUT };
	*out = (struct clickhouse_options){ arguments->addresses.items[index], http, notifier };
	return NULL;
}

/* The text is wiped too, since /proc shows it to the same user's processes even when it is unset. */
void server_hide_credentials(void)
{
	char *password = getenv(PASSWORD_VARIABLE);
	unsetenv(USER_VARIABLE);
	unsetenv(PASSWORD_VARIABLE);
	if (password)
		explicit_bzero(password, strlen(password));
}

struct wick_error *server_check_one(const struct server_arguments *arguments)
{
	if (arguments->addresses.len > 1)
		return error_new("--url can be given only once; any one server of a cluster speaks for all");
	return arguments->addresses.len
		       ? NULL
		       : error_new("name the server with --url, as in --url http://localhost:8123");
}

struct wick_error *server_open(struct server_arguments *arguments, struct notifier notifier,
			       struct clickhouse *out)
{
	struct clickhouse_options options;
	TRY(server_check_one(arguments));
	TRY(server_prepare(arguments, 0, notifier, &options));
	return clickhouse_open(out, &options);
}

void server_arguments_release(struct server_arguments *arguments)
{
	vec_release(&arguments->addresses);
	text_release(&arguments->secrets);
}
