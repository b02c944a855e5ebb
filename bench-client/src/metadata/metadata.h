/* metadata.h: what a range of a device contains, from its on-disk metadata. This finds the layers
 * that the topology lacks: stopped arrays, inactive volumes, locked containers and ZFS pools. The
 * metadata is untrusted. Every string is printable ASCII. */
#pragma once
#include "os/block.h"

constexpr size_t METADATA_NAME_BYTES = 256;
constexpr size_t METADATA_MAX_VOLUMES = 4096;

enum layer_type : uint8_t {
	LAYER_DRIVE,
	LAYER_PARTITION,
	LAYER_MD,
	LAYER_LVM,
	LAYER_LUKS1,
	LAYER_LUKS2,
	LAYER_BCACHE,
	LAYER_OTHER,
};

/* A partition or volume that the metadata describes, or one extent of it. */
struct inner_volume {
	enum layer_type type;
	enum : uint8_t {
		DATA_READABLE,	/* the range holds the start of the volume, verbatim */
		DATA_CONTINUED, /* the start is in another extent */
		DATA_ENCRYPTED,
		DATA_STRIPED, /* only readable through the active volume */
		DATA_NONE,    /* boot code or reserved space */
	} data;
	char name[METADATA_NAME_BYTES]; /* for LVM, the device-mapper name */
	uint64_t offset_bytes;		/* of the extent, in the range */
	uint64_t length_bytes;
	uint64_t volume_offset_bytes; /* of the extent, in the volume */
	uint32_t sector_bytes;	      /* of LUKS, else 0 */
};

struct zfs_label {
	char pool_name[METADATA_NAME_BYTES]; /* empty for a spare or a cache device */
	char vdev_name[32];		     /* the top-level vdev: "mirror-0" */
	uint8_t ashift;			     /* 0 for a spare or a cache device */
	bool is_active;			     /* the pool has not been exported */
	bool is_stale; /* the pool was destroyed, or this device was detached from it */
	uint64_t guid, vdev_guid, pool_guid;
	uint64_t vdev_count;	/* of the pool's top-level vdevs */
	uint64_t leaf_guid_sum; /* of all disks in this top-level vdev */
};

struct metadata {
	char type[32]; /* libblkid's name: "ext4", "gpt", "zfs_member"; empty if unrecognised */
	/* The smallest write of the filesystem: ext4's block, XFS's and btrfs's sector. */
	uint32_t block_bytes;
	struct zfs_label zfs;
	struct inner_volume *volumes;
	size_t volume_count;
};

struct metadata_range {
	struct os_handle *device;
	uint64_t start_bytes;
	uint64_t length_bytes;
	bool has_partitions; /* read only the partition table */
	bool is_in_use;	     /* it is mounted, or an array or volume has claimed it */
	/* The LVM and LUKS2 text that may still be parsed, or nullptr for no limit. Overlapping
	 * volumes can share one text, so nested ranges share this counter. */
	uint64_t *remaining_text_bytes;
};

/* Returns 0 or a negative errno: -EBADMSG if the metadata is damaged or unsupported, -EEXIST if
 * signatures conflict, -E2BIG past METADATA_MAX_VOLUMES or *range->remaining_text_bytes.
 * metadata->type may be set even then. The caller always frees metadata->volumes. Thread-safe. */
[[nodiscard]] int metadata_read(const struct metadata_range *range, struct metadata *metadata);

/* Returns 0, -ENOENT if the range has no valid ZFS label, or -EIO. */
[[nodiscard]] int metadata_read_zfs_label(const struct metadata_range *range,
					  struct zfs_label *label);

/* Returns whether `labels` are of one pool, and include every disk of its vdevs. They may repeat.
 */
[[nodiscard]] bool zfs_labels_cover_pool(const struct zfs_label *labels, size_t count);

/* Implemented by each system: sets type and block_bytes, or adds the partitions. Ignores ZFS. */
[[nodiscard]] int os_probe_metadata(const struct metadata_range *range, struct metadata *metadata);

/* Copies `volume`, and limits its length to the range. Returns 0, -ENOMEM, -E2BIG, or -EBADMSG if
 * it starts outside the range. */
[[nodiscard]] int metadata_add_volume(struct metadata *metadata, const struct metadata_range *range,
				      struct inner_volume volume);
