/* terminal.h: all human-readable output. Control characters are escaped as \xNN, so that text from
 * a drive, a file or a server cannot inject terminal escape sequences. */
#pragma once
#include <stdint.h>
#include <stdio.h>

#include "util/error.h"

enum style : uint8_t {
	STYLE_PLAIN,
	STYLE_STRONG,
	STYLE_GOOD,
	STYLE_CAUTION,
	STYLE_BAD,
};

/* Returns whether `stream` is a terminal that supports escape sequences. */
[[nodiscard]] bool is_interactive(FILE *stream);

/* Prints without a newline. Styles apply only on a terminal, and not under NO_COLOR. */
[[gnu::format(printf, 3, 4)]] void print_text(FILE *stream, enum style style, const char *format,
					      ...);
/* Prints a line without wrapping it: a table row, or a command to copy. */
[[gnu::format(printf, 2, 3)]] void print_line(FILE *stream, const char *format, ...);
/* Prints a paragraph, word-wrapped on a terminal and on one line otherwise. */
[[gnu::format(printf, 3, 4)]] void print_wrapped(FILE *stream, enum style style, const char *format,
						 ...);
/* Prints `label` and the text in two columns. */
[[gnu::format(printf, 3, 4)]] void print_field(FILE *stream, const char *label, const char *format,
					       ...);
/* Prints `prefix` and the text, whose further lines are indented by the width of `prefix`. */
[[gnu::format(printf, 3, 4)]] void print_indented(FILE *stream, const char *prefix,
						  const char *format, ...);
/* Prints a space and `word`, quoted for a POSIX shell. */
void print_shell_word(FILE *stream, const char *word);

/* Prints "truesector: " and the text on standard error. */
[[gnu::format(printf, 1, 2)]] void print_error(const char *format, ...);
/* Prints the message and the hint. Indented lines of the hint are commands, and are not wrapped. */
void print_error_details(const struct error *error);
