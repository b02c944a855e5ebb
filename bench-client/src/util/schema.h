/* schema.h: converts structs to and from JSON with one table of fields. The table is also the
 * allowlist: a member that it does not name cannot get into a report. */
#pragma once
#include <jansson.h>
#include <stddef.h>
#include <stdint.h>

#include "util/error.h"
#include "util/text.h"

enum field_kind : unsigned {
	FIELD_NUMBER,  /* unsigned, of any width */
	FIELD_NONZERO, /* the same, with 0 for unknown */
	FIELD_SIGNED,  /* int32_t, negative for unknown */
	FIELD_FLAG,    /* bool */
	FIELD_SWITCH,  /* an enum of unknown, off, on */
	FIELD_TEXT,    /* char[], empty for unknown */
	FIELD_CHOICE,  /* an enum that indexes `names`; a nullptr name is unknown */
	FIELD_SET,     /* bit i stands for names[i]; omitted if empty; unknown names are ignored */
	FIELD_OBJECT,  /* omitted if every member is null, false or 0 */
	FIELD_LIST,    /* an array of structs with a size_t count; omitted if empty */
};

struct field {
	const char *name; /* nullptr ends a table */
	enum field_kind kind;
	bool required, is_omitted_if_null;
	size_t offset, size; /* of the member */
	const char *const *names;
	size_t name_count;
	const struct field *fields;
	size_t count_offset, item_size;
};

#define MEMBER(type, member) .offset = offsetof(type, member), .size = sizeof(((type *)0)->member)
#define NAMES(array) .names = (array), .name_count = ARRAY_LENGTH(array)
#define ITEMS(type, member, count, table)                                                          \
	MEMBER(type, member), .count_offset = offsetof(type, count),                               \
		.item_size = sizeof *((type *)0)->member, .fields = (table)

/* Returns a new reference. */
[[nodiscard]] json_t *schema_write(const struct field *fields, const void *source);
/* Returns a new list of the names[i] whose bit i is set. */
[[nodiscard]] json_t *schema_write_set(const char *const *names, size_t name_count, uint64_t bits);
/* *target starts zeroed. Keys that the table lacks are ignored. The error message continues the
 * object's path: ".passes[3].size is missing". */
[[nodiscard]] int schema_read(const struct field *fields, const json_t *object, void *target,
			      struct error *error);
