/* report.h: one result, as docs/formats.md describes it. */
#pragma once
#include <jansson.h>

#include "os/os.h"
#include "report/key.h"
#include "runner/measure.h"
#include "target/target.h"

constexpr uint32_t REPORT_FORMAT = 1;

/* The methods of measure.h, and one more for a report without timings. */
constexpr unsigned METHOD_IDENTITY = METHOD_BENCH + 1;

enum identity_source : uint8_t {
	IDENTITY_DRIVE,
	IDENTITY_TYPED,
	IDENTITY_BRIDGE
};
enum report_access : uint8_t {
	ACCESS_UNKNOWN,
	ACCESS_READ,
	ACCESS_SCRATCH,
	ACCESS_REWRITE,
	ACCESS_DESTROY
};

struct report_client {
	char version[32];
	struct os_version os;
};

struct report_target {
	enum report_access access;
	bool in_use, synchronous;
	char filesystem[16];
	uint64_t start_bytes;
	char device_name[DEVICE_NAME_BYTES]; /* never saved, so empty in a parsed report */
	enum queue_engine engine;
};

/* Too large for the stack. */
struct report {
	uint32_t format;
	unsigned method;
	char measured_at[40];
	struct report_client client;
	struct report_target target;
	struct drive drive;
	enum identity_source identity_source;
	char unit_id[UNIT_ID_DIGITS + 1];
	struct measurement measurement;
};

/* Initializes `report` with the drive's identity. If `key` is nullptr, it gets no unit_id. */
void report_init(struct report *report, const struct drive *drive, const struct key *key);
/* Applies --model and --firmware. Each may be nullptr. */
void report_override_identity(struct report *report, const char *model, const char *firmware);
void report_set_target(struct report *report, const struct target *target,
		       const struct measure_request *request);

/* Returns a new reference. */
[[nodiscard]] json_t *report_to_json(const struct report *report);
/* Returns the text to sign and print: ASCII, with one line per timing. The caller frees it. */
[[nodiscard]] char *report_format_json(json_t *json);
/* Recomputes the verdict from the timings, as the server does; the one in `text` is ignored. */
[[nodiscard]] int report_parse(const char *text, size_t length, struct report *report,
			       struct error *error);
