#include "target/contents.h"
#include "target/rejection.h"
#include <string.h>

#define HINT_REWRITE "Use --rewrite, which changes nothing. "
#define HINT_WHOLE_DRIVE HINT_REWRITE "If all data on the drive may be lost,\nname the whole drive."

int contents_read_signatures(struct target *target, struct os_handle *drive)
{
	struct signature_range range = { .drive = drive,
					 .logical_sector_bytes = target->logical_sector_bytes,
					 .name = target->drive.name,
					 .length_bytes = target->drive.kernel.capacity_bytes };
	target->signatures.count = 0;
	int code = signatures_scan(&range, &target->signatures);
	for (size_t i = 0; !code && i < target->drive.partition_count; i++) {
		const struct drive_partition *partition = &target->drive.partitions[i];
		range.name = partition->name;
		range.start_bytes = partition->start_bytes;
		range.length_bytes = partition->length_bytes;
		code = signatures_scan(&range, &target->signatures);
	}
	return code;
}

const struct signature *contents_find_active_pool(const struct target *target)
{
	/* Search backwards, to name a partition in preference to the whole drive. */
	for (size_t i = target->signatures.count; i > 0; i--)
		if (target->signatures.items[i - 1].is_active_pool)
			return &target->signatures.items[i - 1];
	return nullptr;
}

static bool is_whole_drive(const struct target *target, const char *name)
{
	return strcmp(name, target->drive.name) == 0;
}

static int check_signature(const struct target *target, const struct signature *signature,
			   struct error *error)
{
	bool is_partition_target = !is_whole_drive(target, target->name);
	bool encloses_target = is_partition_target && is_whole_drive(target, signature->name);
	if (is_partition_target && !encloses_target && strcmp(signature->name, target->name) != 0)
		return 0; /* it is on another partition */
	if (signature_is_shared(signature))
		return reject_target(
			error, target, -EBUSY,
			"Read tests need no flag. If the cluster no longer exists,\n"
			"wipefs -a removes the filesystem.",
			"/dev/%s holds a cluster filesystem (%s), so another host may be using it",
			signature->name, signature->type);
	if (target->access != DEVICE_DESTROY)
		return 0;
	/* A test skips the first and last MiB, where the labels are. The member would later be
	 * assembled as intact, and its test data would propagate to the other members. */
	if (signature_is_member(signature))
		return reject_target(
			error, target, -EBUSY,
			HINT_REWRITE "If the drive has been removed permanently,\n"
				     "clear its label first (wipefs -a, or zpool labelclear).",
			"/dev/%s is a member of a stopped array, volume group or pool (%s), "
			"which would still treat it as intact after --destroy",
			signature->name, signature->type);
	if (encloses_target && !signature_is_partition_table(signature))
		return reject_target(
			error, target, -EBUSY, HINT_WHOLE_DRIVE,
			"/dev/%s as a whole holds %s, of which --destroy would overwrite a part",
			signature->name, signature->type);
	return 0;
}

/* Destroying one partition must not change another. */
static int check_overlap(const struct target *target, struct error *error)
{
	for (size_t i = 0; i < target->drive.partition_count; i++) {
		const struct drive_partition *other = &target->drive.partitions[i];
		if (strcmp(other->name, target->name) != 0 &&
		    other->start_bytes < target->start_bytes + target->length_bytes &&
		    target->start_bytes < other->start_bytes + other->length_bytes)
			return reject_target(
				error, target, -EBUSY, HINT_WHOLE_DRIVE,
				"it overlaps /dev/%s, which --destroy would overwrite too",
				other->name);
	}
	return 0;
}

int contents_check(struct target *target, struct os_handle *drive, struct error *error)
{
	int code = contents_read_signatures(target, drive);
	if (code == -E2BIG)
		return reject_target(error, target, code, HINT_DIRECTORY,
				     "it holds more than %zu signatures, too many to check",
				     MAX_SIGNATURES);
	if (code)
		return reject_target(
			error, target, code,
			"The drive may be failing: see the kernel log and smartctl -a.",
			"its signatures cannot be read: %s", strerror(-code));
	const struct signature *pool = contents_find_active_pool(target);
	if (pool)
		return reject_target(
			error, target, -EBUSY,
			"If the pool no longer exists, zpool labelclear removes the label.\n" HINT_ZFS,
			"/dev/%s belongs to the ZFS pool \"%s\", which has not been exported, so "
			"another host may be using it",
			pool->name, pool->label);
	for (size_t i = 0; !code && i < target->signatures.count; i++)
		code = check_signature(target, &target->signatures.items[i], error);
	if (!code && target->access == DEVICE_DESTROY && !is_whole_drive(target, target->name))
		code = check_overlap(target, error);
	return code;
}
