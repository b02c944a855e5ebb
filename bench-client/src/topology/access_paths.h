/* access_paths.h: every file through which a drive's data can be read or written. */
#pragma once
#include "topology/topology.h"

enum path_role : uint8_t {
	PATH_PRIMARY,	/* the drive or one of its partitions */
	PATH_REDUNDANT, /* the same drive through another port (multipath), or its partitions */
	PATH_BACKING,	/* a device or file that the drive is built on */
};

struct access_path {
	struct file_id id;
	enum path_role role;
	bool is_partition;
	char name[DEVICE_NAME_BYTES]; /* of the block device that it is or belongs to */
	/* For messages: "/dev/sdb1", "the file behind /dev/loop0". */
	char description[DEVICE_NAME_BYTES + 32];
};

/* Contains no pointer into the topology, so it can be checked against a later scan. */
struct access_paths {
	char drive_name[DEVICE_NAME_BYTES];
	struct access_path *items;
	size_t count;
	bool is_incomplete; /* there may be paths that could not be listed */
};

/* Lists the drive, its partitions, its redundant paths and all that it is built on, with their
 * pass-through nodes. The caller frees the result's `items`. */
[[nodiscard]] struct access_paths access_paths_collect(const struct topology *topology,
						       const char *drive_name);

/* Returns the path with this `id`, or nullptr. */
[[nodiscard]] const struct access_path *access_paths_find(const struct access_paths *paths,
							  struct file_id id);

/* The same for a block device. */
[[nodiscard]] const struct access_path *access_paths_find_device(const struct access_paths *paths,
								 uint64_t device_number);
