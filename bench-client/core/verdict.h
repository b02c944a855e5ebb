/* verdict.h: computes a verdict from timings. This is the only copy of the rule; docs/method.md
 * explains it. Nothing in core/ does I/O, allocates, keeps state or uses a library, and every
 * decision is made in integers, so the client and the server agree exactly. Any values are safe to
 * pass: invalid timings, and rows past the MAX_ limits, are ignored. */
#pragma once
#include "core/timings.h"

constexpr uint32_t VERDICT_MAX_TRIED = 32;
constexpr size_t VERDICT_MESSAGE_BYTES = 1024; /* enough for any message */

/* Conditions that can hide a penalty, as bit flags. */
enum caveat : uint32_t {
	CAVEAT_OTHER_IO = 1,		/* another program used the drive */
	CAVEAT_COMPRESSIBLE_DATA = 2,	/* the rewritten data was mostly zeros */
	CAVEAT_CACHED_TEST_AREA = 4,	/* the test area may have been in the drive's cache */
	CAVEAT_IGNORED_FLUSH = 8,	/* a flush returned before the writes could be stored */
	CAVEAT_SLOW_HOST = 16,		/* the drive wrote faster than requests reached it */
	CAVEAT_MEDIA_CACHE = 32,	/* scattered writes were stored without seeks */
	CAVEAT_UNWRITTEN_BLOCKS = 64,	/* the target may be blank or trimmed */
	CAVEAT_UNLOCATED_PENALTY = 128, /* partial writes were faster once they were cached */
	CAVEAT_UNKNOWN = 256,		/* a caveat from a newer client */
};

struct evidence {
	const struct pass *passes; /* in any order */
	size_t pass_count;
	const struct sample *samples; /* in chronological order */
	size_t sample_count;
	uint32_t logical_sector_bytes;
	uint32_t caveats;
	uint32_t synchronous; /* 1 if the passes flushed after every write */
};

enum outcome : uint32_t {
	OUTCOME_INCONCLUSIVE,
	OUTCOME_PENALTY,
	OUTCOME_NO_PENALTY
};

enum reason : uint32_t {
	REASON_NONE,
	REASON_NO_WRITES,
	REASON_TOO_FEW_TIMINGS,
	REASON_ERRATIC,
	REASON_UNIT_UNCLEAR,
	REASON_SLIGHT_PENALTY,
	REASON_CONFLICTING,
	REASON_SYNCHRONOUS,
	REASON_OTHER_IO,
	REASON_COMPRESSIBLE_DATA,
	REASON_CACHED_TEST_AREA,
	REASON_IGNORED_FLUSH,
	REASON_SLOW_HOST,
	REASON_UNKNOWN_CAVEAT,
	REASON_MEDIA_CACHE,
	REASON_UNWRITTEN_BLOCKS,
	REASON_UNLOCATED_PENALTY,
};

/* Fields that do not apply to the outcome are zero. */
struct verdict {
	enum outcome outcome;
	enum reason reason; /* if inconclusive */
	uint32_t rule_version;
	/* For a penalty. The slowdowns are multiples of 0.01. */
	uint32_t unit_bytes, aligned_offset_bytes;
	double slowdown, slowdown_low, slowdown_high;
	/* For no_penalty, in ascending order. */
	uint32_t size_count, offset_count;
	uint32_t sizes_tried[VERDICT_MAX_TRIED], offsets_tried[VERDICT_MAX_TRIED];
};

/* app/verdict.py mirrors these layouts. The sizes are those of 64-bit systems. */
static_assert(sizeof(void *) != 8 || sizeof(struct evidence) == 48);
static_assert(sizeof(void *) != 8 || sizeof(struct verdict) == 312);

extern const uint32_t verdict_rule_version;

void verdict_compute(const struct evidence *evidence, struct verdict *verdict);

/* These return the name in a report, or nullptr for an unknown value and for REASON_NONE. */
[[nodiscard]] const char *outcome_get_name(enum outcome outcome);
[[nodiscard]] const char *reason_get_name(enum reason reason);
[[nodiscard]] const char *caveat_get_name(uint32_t caveat);
/* Returns a report's `message`, which explains an inconclusive run, or nullptr as above. */
[[nodiscard]] const char *reason_get_message(enum reason reason);

/* Formats the verdict as one line of ASCII sentences, NUL-terminated. The sector sizes are those
 * that the drive reports, or 0 if unknown. */
void verdict_format_message(const struct verdict *verdict, uint32_t logical_sector_bytes,
			    uint32_t physical_sector_bytes,
			    char text[static VERDICT_MESSAGE_BYTES]);

/* Returns the erase block or stripe size that `rows`, in any order, show, or 0 for none. */
[[nodiscard]] uint64_t find_boundary_bytes(const struct boundary *rows, size_t count);
/* Returns how much was written before throughput collapsed, or 0 if it did not. */
[[nodiscard]] uint64_t find_collapse_after_bytes(const struct interval *intervals, size_t count);
