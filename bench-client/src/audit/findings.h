/* findings.h: what an audit has found. docs/audit.md describes each code. */
#pragma once
#include "metadata/metadata.h"

enum finding_code : uint8_t {
	/* Of a drive: */
	FINDING_UNSUPPORTED_SECTOR_SIZE,
	FINDING_FIRMWARE_ADVISORY,
	FINDING_HOST_MANAGED,
	FINDING_SHINGLED,
	FINDING_PROBABLY_SHINGLED,
	FINDING_BRIDGE_SECTOR_SIZE,
	FINDING_LINK_SPEED_LIMITED,
	FINDING_LBA_FORMAT_AVAILABLE,
	FINDING_MISREPORTED_SECTOR_SIZE,
	/* Of the layers on it: */
	FINDING_MISALIGNED_PARTITION,
	FINDING_MISALIGNED_VOLUME,
	FINDING_ENCRYPTION_SECTOR_TOO_SMALL,
	FINDING_BLOCK_SIZE_TOO_SMALL,
	FINDING_ASHIFT_TOO_SMALL,
	FINDING_UNCHECKED,
};

enum severity : uint8_t {
	SEVERITY_INFO,
	SEVERITY_WARNING,
};

/* The device that a finding or a layer refers to. */
struct location {
	char device[192]; /* "/dev/sda1", "/dev/mapper/group-volume" */
	/* The path from there to an inactive layer, such as "raid1/group-volume", or empty. */
	char inactive_path[METADATA_NAME_BYTES];
};

/* The texts are whole sentences. They do not name the location, so that equal findings can be
 * printed once. A fix quotes options, never a complete command that destroys data: device names
 * may have changed by the time the backup is done. */
struct finding {
	enum finding_code code;
	enum severity severity;
	struct location location;
	char message[600];
	char cost[300]; /* empty for FINDING_UNCHECKED */
	char fix[400];
	bool fix_destroys_data;
};

struct finding_list {
	struct finding *items;
	size_t count;
	bool is_incomplete; /* memory ran out */
};

/* Sets a text member of a finding, printf-style. */
#define SET_TEXT(member, ...) text_format(member, sizeof(member), __VA_ARGS__)

/* Adds a copy. A volume is checked once for each of its drives, so if the list already has that
 * code at that location, only the more severe finding is kept. Each cause of FINDING_UNCHECKED
 * counts as a code of its own. */
void findings_add(struct finding_list *list, const struct finding *finding);

/* Orders the findings: warnings, then other findings, then unchecked layers. */
void findings_sort(struct finding_list *list);

/* Returns whether any finding's code has its bit in `codes`. */
[[nodiscard]] bool findings_include(const struct finding_list *list, unsigned codes);

[[nodiscard]] bool location_equals(const struct location *left, const struct location *right);
[[nodiscard]] const char *finding_get_code_name(enum finding_code code);
