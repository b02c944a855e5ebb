/* signatures.h: the on-disk signatures of partition tables, filesystems and pool members. They show
 * inactive layers, which the topology does not contain. */
#pragma once
#include "os/block.h"

constexpr size_t MAX_SIGNATURES = 64;

struct signature {
	char name[DEVICE_NAME_BYTES]; /* of the device that has it: "sda", "sda1" */
	char type[32];		      /* "gpt", "ext4", "zfs_member", "LVM2_member" */
	char label[64];		      /* printable ASCII; may be empty; never part of a report */
	bool is_component;	      /* libblkid classes it as part of a larger volume */
	bool is_active_pool;	      /* a member of a ZFS pool that has not been exported */
};

struct signature_list {
	struct signature items[MAX_SIGNATURES];
	size_t count;
};

/* A whole drive or a partition, read through the whole drive. */
struct signature_range {
	struct os_handle *drive;
	uint32_t logical_sector_bytes;
	const char *name;
	uint64_t start_bytes;
	uint64_t length_bytes;
};

/* Adds the signatures in `range` to `list`. Returns 0 or a negative errno: -E2BIG if it is full. */
[[nodiscard]] int signatures_scan(const struct signature_range *range, struct signature_list *list);

/* Returns the entry for `name` and `type`, adding it if necessary, or nullptr if `list` is full. */
[[nodiscard]] struct signature *signatures_add(struct signature_list *list, const char *name,
					       const char *type, const char *label);

/* Returns whether it marks one device of an array, volume group, pool or filesystem. */
[[nodiscard]] bool signature_is_member(const struct signature *signature);

/* Returns whether it marks storage that several hosts can use at the same time. */
[[nodiscard]] bool signature_is_shared(const struct signature *signature);

[[nodiscard]] bool signature_is_partition_table(const struct signature *signature);
