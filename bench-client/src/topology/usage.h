/* usage.h: what, other than this process, is using a drive. */
#pragma once
#include "topology/access_paths.h"

enum usage_kind : uint8_t {
	USAGE_NONE,
	USAGE_MOUNT,
	USAGE_SWAP,
	USAGE_VOLUME, /* device-mapper: LVM, LUKS, multipath */
	USAGE_ARRAY,
	USAGE_LOOP,
	USAGE_SHARED,  /* a thin volume or snapshot: writes consume other volumes' space */
	USAGE_WRITER,  /* a process */
	USAGE_READER,  /* a process, possibly a brief probe by udev */
	USAGE_KERNEL,  /* any other user */
	USAGE_UNKNOWN, /* no user was found, but the search was incomplete */
};

struct drive_usage {
	enum usage_kind kind;
	char text[512]; /* "/dev/sdb1 is mounted at /srv"; may contain control characters */
};

/* Scans the current topology, and returns the first use of any access path of the drive. */
[[nodiscard]] struct drive_usage usage_find(const char *drive_name);

/* The same for paths that are already collected. Both also search every process's open files. */
[[nodiscard]] struct drive_usage usage_find_on_paths(const struct topology *topology,
						     const struct access_paths *paths);

struct open_devices {
	struct file_id *ids; /* block and character devices; may repeat */
	size_t count;
	bool is_incomplete;
};

/* One scan of the topology and of all processes, shared by the checks of many drives. Initialize it
 * to {}. It may be a second old, so it must not guard a write. */
struct usage_snapshot {
	struct topology topology;
	struct open_devices open_devices;
	uint64_t expiry_ns;
};

/* Returns whether nothing uses the drive. Scans first if the snapshot is empty or has expired. */
[[nodiscard]] bool usage_snapshot_is_idle(struct usage_snapshot *snapshot, const char *drive_name);
void usage_snapshot_free(struct usage_snapshot *snapshot);

/* Returns whether another program holds an exclusive lock on the drive, as a raw write test does.
 * Opening the drive resumes it if the kernel has suspended it. False if the open fails. */
[[nodiscard]] bool usage_is_drive_locked(const char *drive_name);

/* Sets *usage, with a printf-style text, and returns true. */
[[gnu::format(printf, 3, 4)]] bool usage_set(struct drive_usage *usage, enum usage_kind kind,
					     const char *format, ...);
