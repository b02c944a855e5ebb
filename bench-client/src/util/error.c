#include "util/error.h"

#include "util/text.h"

void error_format_message(struct error *error, const char *format, ...)
{
	int saved_errno = errno;
	char message[sizeof error->message];
	TEXT_FORMAT_VARIADIC(message, format);
	text_format(error->message, sizeof error->message, "%s", message);
	error->hint[0] = '\0';
	errno = saved_errno;
}

int error_set_hint(struct error *error, const char *format, ...)
{
	TEXT_FORMAT_VARIADIC(error->hint, format);
	return error->code;
}

int error_add_prefix(struct error *error, const char *format, ...)
{
	char prefix[sizeof error->message];
	TEXT_FORMAT_VARIADIC(prefix, format);
	struct error cause = *error;
	text_format(error->message, sizeof error->message, "%s: %s", prefix, cause.message);
	return error->code;
}
