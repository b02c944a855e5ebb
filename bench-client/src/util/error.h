/* error.h: the client's one error type. A function that takes a `struct error *` returns 0, or a
 * negative errno after setting *error. */
#pragma once
#include <errno.h>

/* The strings may quote files, drives and servers, so print them with print_error_details(). */
struct error {
	int code;	    /* a negative errno */
	char message[1400]; /* what failed: one line, lower case first, no full stop */
	char hint[1024];    /* what to do next: whole sentences, possibly several lines, or empty */
};

/* Sets the code and the printf-style message, clears the hint, and evaluates to the code. The
 * arguments may include error->message itself. A macro, so that the static analyzer sees that the
 * result is never 0. */
#define error_set(error, code, ...)                                                                \
	(error_format_message(error, __VA_ARGS__), error_set_code(error, code))

/* Sets the hint; call it after error_set(). Returns error->code. */
[[gnu::format(printf, 2, 3)]] int error_set_hint(struct error *error, const char *format, ...);

/* Prepends "PREFIX: " to the message and keeps the code and the hint. Returns error->code. */
[[gnu::format(printf, 2, 3)]] int error_add_prefix(struct error *error, const char *format, ...);

/* The two halves of error_set(). Both preserve errno. */
[[gnu::format(printf, 2, 3)]] void error_format_message(struct error *error, const char *format,
							...);

static inline int error_set_code(struct error *error, int code)
{
	return error->code = code < 0 ? code : -EIO;
}
