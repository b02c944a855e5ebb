/* topology.h: a read-only snapshot of this machine's block devices and mounts, as a graph.
 *
 *     sda <-disk- sda1 <-lower- dm-0 <-device- mount at /srv
 *
 * A scan needs no root, opens no device and wakes no drive. It reads a fixed number of attributes
 * for each device, and lookups are binary searches. Pointers last until topology_free(). */
#pragma once
#include "os/block.h"

enum node_kind : uint8_t {
	NODE_DISK, /* a physical or virtual disk that is not built on another block device */
	NODE_PARTITION,
	NODE_LABEL, /* FreeBSD: another name for a range of a disk, such as "gptid/..." */
	NODE_MD,
	NODE_DEVICE_MAPPER,
	NODE_LOOP,
	NODE_ZVOL,
	NODE_STACKED, /* any other device that has lower devices: bcache, DRBD */
};

enum volume_kind : uint8_t {
	VOLUME_OTHER,
	VOLUME_LVM,
	VOLUME_LUKS1,
	VOLUME_LUKS2,
	VOLUME_CRYPT, /* any other format that cryptsetup opens */
};

/* One line of a device-mapper table. */
struct segment {
	char type[17]; /* "linear", "crypt", "striped", "thin", ... */
	uint64_t start_bytes;
	uint64_t length_bytes;
	/* 0 unless each request becomes one request of the same size on this device. */
	uint64_t lower_device_number;
	uint64_t lower_offset_bytes;
};

/* One device of a "striped" segment. */
struct stripe {
	uint64_t start_bytes; /* of the segment */
	uint64_t lower_device_number;
	uint64_t lower_offset_bytes;
};

struct segment_table {
	struct segment *segments; /* in order of start_bytes, without gaps */
	size_t count;
	struct stripe *stripes;
	size_t stripe_count;
};

struct node_list {
	struct topology_node **items;
	size_t count;
};

struct topology_node {
	char name[DEVICE_NAME_BYTES]; /* under /dev */
	size_t index;		      /* in topology.nodes */
	enum node_kind kind;
	uint64_t device_number;	       /* 0 if it has none, and on FreeBSD */
	uint64_t size_bytes;	       /* 0 without a medium */
	uint32_t logical_sector_bytes; /* as the kernel presents it */
	uint64_t start_bytes;	       /* on `disk`; 0 for a whole device */
	bool is_read_only;
	/* Whether `list` shows it: not optical drives, RAM disks or device-mapper volumes. */
	bool is_listed;

	/* The whole device that a partition or label is on. A whole device points to itself. */
	const struct topology_node *disk;
	struct node_list partitions;
	/* The devices that it has claimed and is built on, and those that have claimed it. A loop
	 * device claims nothing, so it has no such edge; see os_get_loop_backing(). */
	struct node_list lower;
	struct node_list upper;
	bool has_unknown_lower; /* `lower` lacks a device that appeared during the scan */

	struct {
		char wwid[256];
		bool is_usb;
	} scsi;
	struct {
		uint64_t offset_bytes; /* in the backing file */
		bool is_direct_io;
	} loop;
	struct {
		char name[160];
		enum volume_kind kind;
		bool is_suspended;		   /* a read would block until it is resumed */
		bool is_internal;		   /* a part of an LVM snapshot, pool or array */
		struct segment_table cached_table; /* use topology_get_table() */
	} volume;
};

struct mount {
	uint64_t id;
	char *path;
	char type[32];			    /* "ext4", "fuse.sshfs" */
	char source[256];		    /* "/dev/sda1", or a ZFS dataset */
	const struct topology_node *device; /* nullptr if it is on no block device */
	struct node_list members;	    /* btrfs: `device` and all others */
};

struct topology {
	struct node_list nodes; /* in natural order of name: sda2 before sda10 */
	struct node_list nodes_by_number;
	struct mount *mounts;
	size_t mount_count;
};

/* Returns 0 or a negative errno. After a failure *topology is empty, and may still be freed. */
[[nodiscard]] int topology_scan(struct topology *topology);
void topology_free(struct topology *topology);

/* Returns false if memory runs out. The owner of `list` frees list->items. */
[[nodiscard]] bool topology_append_node(struct node_list *list, const struct topology_node *node);

/* Linux presents an extended partition as a stub of 1 KiB or one sector. */
[[nodiscard]] bool topology_is_extended_partition(const struct topology_node *partition);

/* Both return nullptr if there is no such device. */
[[nodiscard]] const struct topology_node *topology_find_by_name(const struct topology *topology,
								const char *name);
[[nodiscard]] const struct topology_node *topology_find_by_number(const struct topology *topology,
								  uint64_t device_number);

/* Finds the device that `id` refers to. Returns 0 or an error of os_get_device_name(). */
[[nodiscard]] int topology_find_by_file(const struct topology *topology, struct file_id id,
					const struct topology_node **node);

/* Returns the mount that contains `file`, or nullptr. */
[[nodiscard]] const struct mount *topology_find_mount(const struct topology *topology,
						      struct os_handle *file);

/* Returns the whole device that is reached by descending from `node` while there is exactly one
 * lower device. Unlike topology_map_offset(), it never needs root. */
[[nodiscard]] const struct topology_node *topology_find_base_disk(const struct topology_node *node);

/* Gets the table of a NODE_DEVICE_MAPPER. It is read on first use, because it may contain an
 * encryption key. Returns 0 or a negative errno: -EACCES if it needs root. */
[[nodiscard]] int topology_get_table(const struct topology_node *node,
				     const struct segment_table **table);

/* The location of a byte on the lowest whole device to which it can be traced. */
struct mapped_range {
	/* A NODE_DISK, unless tracing stopped at a layer that has no single linear mapping. */
	const struct topology_node *disk;
	uint64_t offset_bytes;	  /* on `disk`: the sum of the offsets of all layers above it */
	uint64_t length_bytes;	  /* how far the mapping continues contiguously */
	const char *segment_type; /* if `disk` is a NODE_DEVICE_MAPPER */
	/* The first loop device passed through that uses the page cache, or nullptr. */
	const struct topology_node *buffered_loop;
};

/* Traces offset_bytes of `node` down through partitions, linear and crypt segments, and loop
 * devices on block devices. Returns 0, -ENODEV if a device is missing or too small, or an error of
 * topology_get_table() with range->disk set to that volume. */
[[nodiscard]] int topology_map_offset(const struct topology *topology,
				      const struct topology_node *node, uint64_t offset_bytes,
				      struct mapped_range *range);
