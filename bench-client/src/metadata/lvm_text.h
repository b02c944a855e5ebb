/* lvm_text.h: LVM's text metadata. */
#pragma once
#include <jansson.h>

/* Converts NUL-terminated `text` to JSON: a section becomes an object, and a list an array. Returns
 * a new reference, or nullptr if the text is invalid. Strings are not necessarily UTF-8. */
[[nodiscard]] json_t *lvm_parse_text(const char *text);
