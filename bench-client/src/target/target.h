/* target.h: resolves the user's path to a device whose regions are safe to test.
 *
 *     target_inspect() -> confirmation prompt -> target_open() -> measurement
 *                      -> device->ops->close() -> target_release()
 *
 * An int function returns 0, or a negative errno after setting *error. None prints or exits. */
#pragma once
#include "identify/drive.h"
#include "io/device.h"
#include "topology/signatures.h"
#include "util/error.h"
#include <signal.h>

struct target {
	const char *path;	   /* the caller's string, as typed */
	enum device_access access; /* DEVICE_SCRATCH if and only if `path` is a directory */
	struct drive drive;	   /* the whole drive that the target is, or is on */
	/* The kernel's name of the device ("sdb", "sdb1"), which the user types to confirm. For a
	 * directory, the device that holds its filesystem. */
	char name[DEVICE_NAME_BYTES];
	uint64_t start_bytes;  /* of that device on the drive */
	uint64_t length_bytes; /* of that device */
	/* The largest test area that target_open() can provide. */
	uint64_t test_area_bytes;
	/* The minimum request size. It is the bridge's if that differs from the drive's. */
	uint32_t logical_sector_bytes;
	char filesystem[16];  /* "ext4" or "xfs" for a directory, else empty */
	bool in_use;	      /* always true for a directory, and false for a raw write test */
	char usage_text[512]; /* for DEVICE_READ, if in_use: "/dev/sdb1 is mounted at /srv" */
	struct signature_list signatures; /* for DEVICE_REWRITE and DEVICE_DESTROY */
	struct target_handles *handles;	  /* private */
};

/* Applies only to directories. The scratch file is first written in full, in ascending order on the
 * drive, so its end may still be in the drive's cache. */
struct target_request {
	/* The minimum size to provide, and the reserve (struct device) to add to it. Together they
	 * are limited to target->test_area_bytes. */
	uint64_t test_area_bytes, reserve_bytes;
	void (*progress)(void *context, uint64_t done_bytes, uint64_t total_bytes); /* or nullptr */
	void *context;
	const volatile sig_atomic_t *stop; /* or nullptr; if set, target_open() returns -EINTR */
};

/* Identifies `path` and checks whether it may be tested, without opening anything for writing.
 * `access` is DEVICE_READ if the user gave no flag, which becomes DEVICE_SCRATCH for a directory.
 * DEVICE_REWRITE and DEVICE_DESTROY need a device, and claim its drive so that nothing can mount it
 * during the prompt. After success the caller must call target_release(). */
[[nodiscard]] int target_inspect(const char *path, enum device_access access, struct target *target,
				 struct error *error);

/* Repeats the guards, verifies that the medium and its contents are unchanged, and opens it. No
 * IDENTIFY command is sent after this. Close *device before releasing the target. */
[[nodiscard]] int target_open(struct target *target, const struct target_request *request,
			      struct device **device, struct error *error);

void target_release(struct target *target);

/* Identifies the drive that a device is, or that a directory is on. Needs no root, and accepts any
 * filesystem that is on a single drive. */
[[nodiscard]] int target_identify_drive(const char *path, struct drive *drive, struct error *error);
