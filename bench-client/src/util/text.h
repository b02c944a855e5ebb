/* text.h: bounded strings. Output that does not fit is truncated, and is always NUL-terminated. */
#pragma once
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#include "core/arithmetic.h"

/* Formats the calling function's variadic arguments into the char array `buffer`. */
#define TEXT_FORMAT_VARIADIC(buffer, format)                                                       \
	do {                                                                                       \
		va_list arguments;                                                                 \
		va_start(arguments, format);                                                       \
		vsnprintf(buffer, sizeof(buffer), format, arguments);                              \
		va_end(arguments);                                                                 \
	} while (0)

/* snprintf() for callers that accept truncation. */
[[gnu::format(printf, 3, 4)]] void text_format(char *text, size_t text_bytes, const char *format,
					       ...);

/* Like text_format(), but appends to the string in `text`. */
[[gnu::format(printf, 3, 4)]] void text_append(char *text, size_t text_bytes, const char *format,
					       ...);

/* Copies a padded `field` as printable ASCII, up to its first NUL, and trims outer spaces. */
void text_copy_field(char *text, size_t text_bytes, const void *field, size_t field_bytes);

[[nodiscard]] bool text_starts_with(const char *text, const char *prefix);

/* Returns whether `word` is in `words`, a list separated by single spaces. */
[[nodiscard]] bool text_is_one_of(const char *word, const char *words);
