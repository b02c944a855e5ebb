/* fields.h: the JSON fields of the timing rows in core/timings.h, as in docs/formats.md. */
#pragma once
#include "util/schema.h"

/* A required field of `type` that has its member's name. */
#define ROW_FIELD(type, member, field_kind, ...)                                                   \
	{ .name = #member, .kind = field_kind, .required = true, MEMBER(type, member), __VA_ARGS__ }
#define BATCH_FIELDS(type)                                                                         \
	ROW_FIELD(type, count, FIELD_NONZERO), ROW_FIELD(type, size, FIELD_NONZERO),               \
		ROW_FIELD(type, elapsed_ns, FIELD_NONZERO)
#define OPERATION_FIELD ROW_FIELD(struct pass, operation, FIELD_CHOICE, NAMES(OPERATION_NAMES))
#define LATENCY_FIELD(type)                                                                        \
	{ "latency_ns", FIELD_OBJECT, MEMBER(type, latency), .fields = LATENCY_FIELDS }

extern const char *const OPERATION_NAMES[2];
extern const struct field LATENCY_FIELDS[], PASS_FIELDS[], SAMPLE_FIELDS[];
