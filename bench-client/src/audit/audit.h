/* audit.h: checks every layer from drive to filesystem, without writing.
 *
 *     audit_collect() or audit_collect_report() -> audit_look_up() (optional) -> audit_check()
 *
 * Only the first two steps do I/O, and none prints. Call audit_free() even after a failure. */
#pragma once
#include "audit/findings.h"
#include "audit/geometry.h"
#include "net/server.h"
#include "report/report.h"

enum unchecked_reason : uint8_t {
	UNCHECKED_NONE,
	UNCHECKED_NEEDS_ROOT,
	UNCHECKED_STANDBY,
	UNCHECKED_POWER_UNKNOWN,
	UNCHECKED_LOCKED,
	UNCHECKED_INACTIVE,
	UNCHECKED_SUSPENDED,
	UNCHECKED_BUSY,
	UNCHECKED_UNSUPPORTED,
	UNCHECKED_AMBIGUOUS,
	UNCHECKED_DAMAGED,
	UNCHECKED_UNREADABLE,
};

/* A drive, partition or volume. A volume on several devices has a layer on each, as in lsblk. */
struct layer {
	enum layer_type type;
	char name[METADATA_NAME_BYTES];
	struct location location;
	uint64_t size_bytes;
	uint32_t sector_bytes; /* logical */
	bool is_repeat;	       /* an earlier layer is the same device */
	bool holds_no_data;

	uint64_t offset_bytes;	      /* of this extent in the parent */
	uint64_t volume_offset_bytes; /* of this extent in the layer itself */
	enum unchecked_reason unknown_offset_reason;

	char contents[32];    /* metadata.type */
	uint32_t block_bytes; /* of a filesystem whose writes are checked, else 0 */
	struct zfs_label zfs;
	const char *mount_path; /* or nullptr */
	enum unchecked_reason unknown_contents_reason;

	struct layer *parent, *first_child, *last_child, *next_sibling;
};

struct audited_drive {
	struct drive drive;
	bool is_in_standby;
	struct catalogue_entry catalogue;
	struct probe_summary probe;
	struct sector_geometry geometry; /* set by audit_check() */
	struct layer *root;
};

struct audit {
	struct audited_drive *drives; /* in natural order of name */
	size_t drive_count;
	struct finding_list findings;
	struct topology topology;
};

struct audit_request {
	/* Devices, directories or pools. Only the layers under and on them are checked, and only
	 * their drives may be woken. Without any, every drive is checked. */
	const char *const *operands;
	size_t operand_count;
	/* Drives that are already identified, and so are sent no IDENTIFY command. */
	const struct drive *drives;
	size_t drive_count;
	bool skips_contents; /* for a caller that needs only the drives' geometry */
};

[[nodiscard]] int audit_collect(const struct audit_request *request, struct audit *audit,
				struct error *error);

/* Collects the layers of the target that `report` has just tested. A saved report gives only where
 * its target starts. Returns 0 or -ENOMEM; audit->drives then has the report's drive. */
[[nodiscard]] int audit_collect_report(const struct report *report, struct audit *audit);

/* Adds the result in `report` to drive->probe, unless that has a later one. */
void audit_add_probe(struct audited_drive *drive, const struct report *report);

/* Adds the server's answers to each drive's catalogue entry. Sends one request per 256 drives. */
[[nodiscard]] int audit_look_up(struct audit *audit, struct server *server,
				struct server_response *response, struct error *error);

/* Sets audit->findings. If physical_sector_bytes is not 0, it replaces each drive's known size.
 * Returns 0 or -ENOMEM. */
[[nodiscard]] int audit_check(struct audit *audit, uint32_t physical_sector_bytes);

/* Returns nullptr if the audit has no drive of that kernel name. */
[[nodiscard]] struct audited_drive *audit_find_drive(const struct audit *audit, const char *name);

void audit_free(struct audit *audit);
