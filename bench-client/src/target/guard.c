#include "target/guard.h"
#include "os/os.h"
#include "target/contents.h"
#include "target/internal.h"
#include "target/rejection.h"
#include "topology/usage.h"
#include "util/text.h"
#include <string.h>

/* udev briefly opens and locks a disk after every change. The delay doubles with each retry. */
constexpr int RETRY_COUNT = 5;
constexpr uint64_t FIRST_RETRY_DELAY_NS = 50'000'000;

#define HINT_VERIFY "Check that this is the drive you meant; if so, "

/* The usage when an exclusive open fails, but usage_find() has found no cause. */
static const struct drive_usage UNIDENTIFIED_CLAIM = {
	USAGE_KERNEL,
	"the kernel reports that it is in use: by a pool, by a filesystem that is mounted in a "
	"container or was unmounted lazily, or by a driver",
};

static const char *const HINT_BY_USAGE[] = {
	[USAGE_MOUNT] = HINT_VERIFY "unmount it and run again.\n" HINT_DIRECTORY,
	[USAGE_SWAP] = HINT_VERIFY "disable it with swapoff and run again.",
	[USAGE_VOLUME] = HINT_VERIFY "close the volume\n(vgchange -an, cryptsetup close or dmsetup "
				     "remove) and run again.\n" HINT_DIRECTORY,
	[USAGE_ARRAY] = HINT_VERIFY "stop the array (mdadm --stop)\nand use --rewrite. Read tests "
				    "need no flag, and work while it runs.",
	[USAGE_LOOP] = HINT_VERIFY "detach that (losetup -d) and run again.",
	[USAGE_SHARED] = "Even unchanged bytes can fill a pool or a snapshot. Name the drive\n"
			 "itself (see truesector list); read tests need no flag.",
	[USAGE_WRITER] = HINT_VERIFY "stop that program and run again.",
	[USAGE_READER] = HINT_VERIFY "stop that program and run again.",
	[USAGE_KERNEL] = HINT_VERIFY "release it and run again.\n" HINT_DIRECTORY,
	[USAGE_UNKNOWN] = "A write test must verify that the drive is idle: run it as root,\n"
			  "outside any container, on the drive itself.\n" HINT_DIRECTORY,
};

static bool has_btrfs_signature(const struct signature_list *signatures)
{
	for (size_t i = 0; i < signatures->count; i++)
		if (text_starts_with(signatures->items[i].type, "btrfs"))
			return true;
	return false;
}

static int reject_usage(struct target *target, const struct drive_usage *usage, struct error *error)
{
	const char *hint = HINT_BY_USAGE[usage->kind];
	if (usage->kind == USAGE_UNKNOWN)
		return reject_target(error, target, -EPERM, hint, "it may be in use, as %s",
				     usage->text);
	/* The signatures only select the message here, so a failure to read them is ignored. */
	struct os_handle *drive = nullptr;
	if (os_open_device(target->drive.name, OPEN_READ, &drive) == 0)
		(void)contents_read_signatures(target, drive);
	os_close_handle(drive);
	const struct signature *pool = contents_find_active_pool(target);
	if (pool)
		return reject_target(error, target, -EBUSY, HINT_ZFS,
				     "/dev/%s belongs to the ZFS pool \"%s\", which is in use; %s",
				     pool->name, pool->label,
				     usage == &UNIDENTIFIED_CLAIM ? "the kernel has claimed it"
								  : usage->text);
	if ((usage->kind == USAGE_MOUNT || usage->kind == USAGE_KERNEL) &&
	    has_btrfs_signature(&target->signatures))
		hint = HINT_BTRFS;
	return reject_target(error, target, -EBUSY, hint, "%s", usage->text);
}

static int check_writable(const struct target *target, struct error *error)
{
	if (target->handles->node->is_read_only)
		return reject_target(error, target, -EROFS,
				     "Read tests need no flag. " HINT_VERIFY
				     "\nremove the write protection (a switch on the card, or "
				     "blockdev --setrw) and run again.",
				     "it is read-only");
	if (target->drive.zoned == DRIVE_ZONED_HOST_MANAGED)
		return reject_target(
			error, target, -EOPNOTSUPP,
			"Read tests need no flag, and truesector list --upload contributes its "
			"identity.",
			"it has host-managed zones, which can only be written sequentially");
	return 0;
}

static int check_idle(struct target *target, struct error *error)
{
	struct drive_usage usage = usage_find(target->drive.name);
	for (int retry = 0; usage.kind == USAGE_READER && retry < RETRY_COUNT; retry++) {
		os_sleep_ns(FIRST_RETRY_DELAY_NS << retry);
		usage = usage_find(target->drive.name);
	}
	return usage.kind == USAGE_NONE ? 0 : reject_usage(target, &usage, error);
}

/* The claim on the whole drive covers every partition. The lock tells udev and other instances of
 * this program not to access the drive. */
static int claim_and_lock(struct target *target, struct error *error)
{
	struct target_handles *handles = target->handles;
	int code = os_open_device(target->drive.name, OPEN_EXCLUSIVE, &handles->drive);
	if (code == -EBUSY)
		return reject_usage(target, &UNIDENTIFIED_CLAIM, error);
	if (code)
		return reject_target(
			error, target, code,
			"A write test claims the whole drive, so it needs that device node, and root.",
			"/dev/%s cannot be claimed: %s", target->drive.name, strerror(-code));
	for (int retry = 0; os_try_lock(handles->drive, LOCK_MODE_EXCLUSIVE) == -EAGAIN; retry++) {
		if (retry == RETRY_COUNT)
			return reject_target(error, target, -EBUSY, HINT_BY_USAGE[USAGE_WRITER],
					     "another program has locked /dev/%s",
					     target->drive.name);
		os_sleep_ns(FIRST_RETRY_DELAY_NS << retry);
	}
	return 0;
}

static int start_monitor(struct target *target, struct error *error)
{
	int code = drive_monitor_open(target->drive.name, &target->handles->monitor);
	if (code == -EBUSY)
		return reject_target(
			error, target, code, HINT_BY_USAGE[USAGE_KERNEL],
			"the kernel reports that another path to the same drive is in use");
	if (code)
		return reject_target(error, target, code,
				     "Check the limits under /proc/sys/fs/inotify, and run again.",
				     "opens by other programs cannot be monitored: %s",
				     strerror(-code));
	return 0;
}

/* Reads the drive's write counter, including other processes' buffered writes. */
static int read_written_bytes(const struct target *target, uint64_t *written_bytes,
			      struct error *error)
{
	struct io_counters counters = {};
	int code = os_write_back_page_cache(target->handles->drive);
	if (!code)
		code = os_write_back_page_cache(target->handles->path);
	if (!code)
		code = os_read_io_counters(target->drive.name, &counters);
	if (code)
		return reject_target(error, target, code, HINT_RETRY,
				     "writes by other programs cannot be monitored: %s",
				     strerror(-code));
	*written_bytes = counters.written_bytes;
	return 0;
}

int guard_claim_drive(struct target *target, struct error *error)
{
	int code = check_writable(target, error);
	if (!code)
		code = check_idle(target, error);
	if (!code)
		code = claim_and_lock(target, error);
	if (!code)
		code = start_monitor(target, error);
	if (!code)
		code = read_written_bytes(target, &target->handles->written_bytes_at_claim, error);
	return code ? code : contents_check(target, target->handles->drive, error);
}

int guard_recheck_drive(struct target *target, struct error *error)
{
	uint64_t written_bytes = 0;
	int code = check_idle(target, error);
	if (!code)
		code = read_written_bytes(target, &written_bytes, error);
	if (code)
		return code;
	if (written_bytes != target->handles->written_bytes_at_claim)
		return reject_target(
			error, target, -EBUSY, HINT_RETRY,
			"another program has written to it since its contents were checked");
	code = drive_monitor_check(target->handles->monitor);
	if (code)
		return reject_target(error, target, code, HINT_RETRY,
				     "%s since its contents were checked",
				     code == -ESTALE ? "the system has been suspended"
						     : "another program has opened it for writing");
	return 0;
}

void guard_record_usage(struct target *target)
{
	struct drive_usage usage = usage_find(target->drive.name);
	if (usage.kind == USAGE_NONE || usage.kind == USAGE_UNKNOWN) {
		struct os_handle *claim = nullptr;
		bool is_claimed =
			os_open_device(target->drive.name, OPEN_EXCLUSIVE, &claim) == -EBUSY;
		os_close_handle(claim);
		usage = is_claimed ? UNIDENTIFIED_CLAIM : (struct drive_usage){};
	}
	target->in_use = usage.kind != USAGE_NONE;
	text_format(target->usage_text, sizeof(target->usage_text), "%s", usage.text);
}

void guard_lock_shared(struct target *target)
{
	if (os_open_device(target->drive.name, OPEN_READ, &target->handles->drive) == 0)
		(void)os_try_lock(target->handles->drive, LOCK_MODE_SHARED);
}
