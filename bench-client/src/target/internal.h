/* internal.h: what the files of src/target share. An int function returns 0, or a negative errno
 * after setting *error. */
#pragma once
#include "target/target.h"
#include "topology/monitor.h"
#include "topology/topology.h"

/* The resources held from target_inspect() until target_release(). Unused ones are nullptr. */
struct target_handles {
	/* The directory or device, read-only. While it is open, the device keeps its name. */
	struct os_handle *path;
	/* The whole drive, read-only. It is locked, and for a raw write test also claimed. */
	struct os_handle *drive;
	struct os_handle *marker;      /* see os_mark_drive_under_test() */
	struct drive_monitor *monitor; /* for a raw write test */
	struct topology topology;
	const struct topology_node *node; /* of target->name */
	uint64_t medium_id;
	uint64_t written_bytes_at_claim; /* from the drive's I/O counters */
};

/* target_inspect() and target_open() for a block device. */
[[nodiscard]] int disk_inspect(struct target *target, struct error *error);
[[nodiscard]] int disk_open(struct target *target, struct device **device, struct error *error);

/* The same for a directory. */
[[nodiscard]] int directory_inspect(struct target *target, struct error *error);
[[nodiscard]] int scratch_file_open(struct target *target, const struct target_request *request,
				    struct device **device, struct error *error);

/* Maps offset_bytes of the filesystem's device to the drive. Fails if a layer in between would make
 * a test measure something other than the drive. */
[[nodiscard]] int directory_map_offset(const struct target *target, uint64_t offset_bytes,
				       struct mapped_range *range, struct error *error);
