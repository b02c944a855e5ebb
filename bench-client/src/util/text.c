#include "util/text.h"
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void text_format(char *text, size_t text_bytes, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	(void)vsnprintf(text, text_bytes, format, arguments);
	va_end(arguments);
}

void text_copy_field(char *text, size_t text_bytes, const void *field, size_t field_bytes)
{
	const unsigned char *bytes = field;
	size_t length = 0;
	for (size_t i = 0; i < field_bytes && bytes[i] && length + 1 < text_bytes; i++) {
		bool visible = bytes[i] > ' ' && bytes[i] <= '~';
		if (visible || length > 0)
			text[length++] = (char)(visible ? bytes[i] : ' ');
	}
	while (length > 0 && text[length - 1] == ' ')
		length--;
	text[length] = '\0';
}

bool text_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_is_one_of(const char *word, const char *words)
{
	while (*words) {
		size_t length = strcspn(words, " ");
		if (length == strlen(word) && strncmp(words, word, length) == 0)
			return true;
		words += length + (words[length] == ' ');
	}
	return false;
}

void text_append(char *text, size_t text_bytes, const char *format, ...)
{
	size_t length = strlen(text);
	va_list arguments;
	va_start(arguments, format);
	(void)vsnprintf(text + length, text_bytes - length, format, arguments);
	va_end(arguments);
}
