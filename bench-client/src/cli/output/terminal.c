#include "cli/output/terminal.h"

#include <stdlib.h>
#include <string.h>
#include <wctype.h>

#include "os/os.h"
#include "util/text.h"

constexpr size_t TEXT_MAX_BYTES = 8192;
constexpr int LABEL_COLUMNS = 12;
constexpr int MAX_WRAP_COLUMNS = 100;

static const char *const SGR_CODES[] = {
	[STYLE_STRONG] = "1",
	[STYLE_GOOD] = "1;32",
	[STYLE_CAUTION] = "1;33",
	[STYLE_BAD] = "1;31",
};

bool is_interactive(FILE *stream)
{
	const char *terminal = getenv("TERM");
	return os_is_terminal(stream) && !(terminal && strcmp(terminal, "dumb") == 0);
}

static bool is_bidi_control(wchar_t character)
{
	return (character >= 0x202a && character <= 0x202e) ||
	       (character >= 0x2066 && character <= 0x2069);
}

static void write_escaped(FILE *stream, enum style style, const char *text, size_t length)
{
	const char *no_color = getenv("NO_COLOR");
	bool styled = style != STYLE_PLAIN && !(no_color && no_color[0]) && is_interactive(stream);
	if (styled)
		fprintf(stream, "\033[%sm", SGR_CODES[style]);
	for (const char *end = text + length; text < end;) {
		wchar_t character;
		int bytes = mbtowc(&character, text, end - text);
		if (bytes > 0 && iswprint(character) && !is_bidi_control(character))
			text += fwrite(text, bytes, 1, stream) ? bytes : end - text;
		else
			fprintf(stream, "\\x%02x", (unsigned char)*text++);
	}
	if (styled)
		fputs("\033[0m", stream);
}

static void write_wrapped(FILE *stream, enum style style, const char *text, int indent)
{
	int columns = os_get_terminal_columns(stream);
	int width = (columns < MAX_WRAP_COLUMNS ? columns : MAX_WRAP_COLUMNS) - indent - 1;
	while (width > 0 && strlen(text) > (size_t)width) {
		const char *space = memrchr(text, ' ', width + 1);
		if (!space)
			space = strchr(text, ' ');
		if (!space)
			break;
		write_escaped(stream, style, text, space - text);
		fprintf(stream, "\n%*s", indent, "");
		text = space + 1;
	}
	write_escaped(stream, style, text, strlen(text));
	fputc('\n', stream);
}

void print_text(FILE *stream, enum style style, const char *format, ...)
{
	char text[TEXT_MAX_BYTES];
	TEXT_FORMAT_VARIADIC(text, format);
	write_escaped(stream, style, text, strlen(text));
}

void print_line(FILE *stream, const char *format, ...)
{
	char text[TEXT_MAX_BYTES];
	TEXT_FORMAT_VARIADIC(text, format);
	write_escaped(stream, STYLE_PLAIN, text, strlen(text));
	fputc('\n', stream);
}

void print_wrapped(FILE *stream, enum style style, const char *format, ...)
{
	char text[TEXT_MAX_BYTES];
	TEXT_FORMAT_VARIADIC(text, format);
	write_wrapped(stream, style, text, 0);
}

void print_field(FILE *stream, const char *label, const char *format, ...)
{
	char text[TEXT_MAX_BYTES];
	TEXT_FORMAT_VARIADIC(text, format);
	print_text(stream, STYLE_STRONG, "%-*s", LABEL_COLUMNS, label);
	write_wrapped(stream, STYLE_PLAIN, text, LABEL_COLUMNS);
}

void print_indented(FILE *stream, const char *prefix, const char *format, ...)
{
	char text[TEXT_MAX_BYTES];
	TEXT_FORMAT_VARIADIC(text, format);
	fputs(prefix, stream);
	write_wrapped(stream, STYLE_PLAIN, text, (int)strlen(prefix));
}

void print_shell_word(FILE *stream, const char *word)
{
	static constexpr char SAFE_CHARACTERS[] = "abcdefghijklmnopqrstuvwxyz"
						  "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@";
	const char *quote = word[strspn(word, SAFE_CHARACTERS)] ? "'" : "";
	fprintf(stream, " %s", quote);
	while (*word) {
		size_t length = strcspn(word, "'");
		write_escaped(stream, STYLE_PLAIN, word, length);
		if (word[length])
			fputs("'\\''", stream);
		word += length + (word[length] != '\0');
	}
	fputs(quote, stream);
}

void print_error(const char *format, ...)
{
	char text[TEXT_MAX_BYTES];
	TEXT_FORMAT_VARIADIC(text, format);
	print_wrapped(stderr, STYLE_PLAIN, "truesector: %s", text);
}

void print_error_details(const struct error *error)
{
	/* A message that quotes a server may already end in a full stop. */
	const char *last_stop = strrchr(error->message, '.');
	print_error("%s%s", error->message, last_stop && !last_stop[1] ? "" : ".");
	for (const char *line = error->hint; *line;) {
		int length = (int)strcspn(line, "\n");
		if (line[0] == ' ')
			print_line(stderr, "%.*s", length, line);
		else
			print_wrapped(stderr, STYLE_PLAIN, "%.*s", length, line);
		line += length + (line[length] != '\0');
	}
}
