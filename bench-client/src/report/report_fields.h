/* report_fields.h: maps the JSON fields of docs/formats.md to the members of a struct report. */
#pragma once
#include "identify/drive.h"
#include "util/schema.h"

extern const struct field REPORT_FIELDS[];

/* Returns the name in a report, such as "sata". */
[[nodiscard]] const char *get_transport_name(enum drive_transport transport);
