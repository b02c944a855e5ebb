/* The syntax is that of lvm.conf(5):  name { key = 1  other = ["text", 2] }  # comment */
#include "metadata/lvm_text.h"
#include <stdlib.h>
#include <string.h>

constexpr unsigned MAX_SECTION_DEPTH = 8;
#define WHITESPACE " \t\r\n"

static void skip_whitespace(const char **cursor)
{
	while (*(*cursor += strspn(*cursor, WHITESPACE)) == '#')
		*cursor += strcspn(*cursor, "\n");
}

/* Consumes `symbol` if it is next. */
static bool accept_symbol(const char **cursor, char symbol)
{
	skip_whitespace(cursor);
	if (**cursor != symbol)
		return false;
	++*cursor;
	return true;
}

static json_t *parse_scalar(const char **cursor)
{
	if (!accept_symbol(cursor, '"')) {
		char *end = nullptr;
		long long number = strtoll(*cursor, &end, 10);
		if (end == *cursor)
			return nullptr;
		*cursor = end;
		return json_integer(number);
	}
	const char *start = *cursor;
	for (; **cursor != '"'; ++*cursor) {
		*cursor += **cursor == '\\';
		if (**cursor == '\0')
			return nullptr;
	}
	return json_stringn_nocheck(start, (size_t)((*cursor)++ - start));
}

static json_t *parse_value(const char **cursor)
{
	if (!accept_symbol(cursor, '['))
		return parse_scalar(cursor);
	json_t *list = json_array();
	while (!accept_symbol(cursor, ']')) {
		if (json_array_append_new(list, parse_scalar(cursor)) != 0) {
			json_decref(list);
			return nullptr;
		}
		accept_symbol(cursor, ',');
	}
	return list;
}

/* Parses up to the section's closing brace, or to the end of the text if depth is 0. */
static json_t *parse_section(const char **cursor, unsigned depth)
{
	json_t *section = json_object();
	while (!accept_symbol(cursor, depth ? '}' : '\0')) {
		const char *name = *cursor;
		size_t name_length = strcspn(name, WHITESPACE "{}=#");
		*cursor += name_length;
		json_t *value = nullptr;
		if (accept_symbol(cursor, '='))
			value = parse_value(cursor);
		else if (depth < MAX_SECTION_DEPTH && accept_symbol(cursor, '{'))
			value = parse_section(cursor, depth + 1);
		if (json_object_setn_new_nocheck(section, name, name_length, value) != 0) {
			json_decref(section);
			return nullptr;
		}
	}
	return section;
}

json_t *lvm_parse_text(const char *text)
{
	return parse_section(&text, 0);
}
