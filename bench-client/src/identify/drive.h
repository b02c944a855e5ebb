/* drive.h: the drives of this machine, and the identity that each one reports. A numeric field that
 * is 0 and an empty string mean unknown, unless noted. Every string is printable ASCII, whatever
 * the drive sent. No function prints or exits. */
#pragma once
#include "topology/usage.h"

constexpr size_t DRIVE_MAX_PARTITIONS = 256;
constexpr size_t DRIVE_MAX_LBA_FORMATS = 64;
constexpr int32_t DRIVE_UNKNOWN = -1;

enum drive_transport : uint8_t {
	DRIVE_TRANSPORT_UNKNOWN,
	DRIVE_TRANSPORT_SATA,
	DRIVE_TRANSPORT_SAS,
	DRIVE_TRANSPORT_NVME,
	DRIVE_TRANSPORT_USB,
	DRIVE_TRANSPORT_MMC,
	DRIVE_TRANSPORT_VIRTUAL, /* loop devices, virtual disks, RAID and other volumes */
};

enum drive_zoned : uint8_t {
	DRIVE_ZONED_UNDECLARED,
	DRIVE_ZONED_DRIVE_MANAGED,
	DRIVE_ZONED_HOST_AWARE,
	DRIVE_ZONED_HOST_MANAGED,
};

enum drive_cache : uint8_t {
	DRIVE_CACHE_UNKNOWN,
	DRIVE_CACHE_OFF,
	DRIVE_CACHE_ON,
};

struct drive_kernel_view {
	uint64_t capacity_bytes; /* addressable capacity */
	uint32_t logical_sector_bytes;
	uint32_t physical_sector_bytes;
	uint32_t alignment_offset_bytes; /* 0 means aligned, not unknown */
	uint32_t minimum_io_bytes;
	uint32_t optimal_io_bytes;
};

/* Values reported by a USB bridge. They may differ from the drive's. */
struct drive_bridge {
	bool present;
	char usb_id[10]; /* "152d:0578" */
	char driver[16]; /* "uas", "usb-storage", "umass" */
	char vendor[9];
	char product[17];
	char revision[5];
	uint32_t logical_sector_bytes;
	uint32_t physical_sector_bytes;
};

struct drive_lba_format {
	uint32_t data_bytes;
	uint16_t metadata_bytes;
	uint8_t relative_performance; /* 0 (best) to 3 */
	bool in_use;
};

/* Valid if lba_format_count is not 0. Reading it from an NVMe drive requires root. */
struct drive_nvme {
	struct drive_lba_format lba_formats[DRIVE_MAX_LBA_FORMATS];
	size_t lba_format_count;
	uint32_t preferred_write_bytes;
	uint32_t preferred_alignment_bytes;
};

enum drive_link_type : uint8_t {
	DRIVE_LINK_UNKNOWN,
	DRIVE_LINK_SATA,
	DRIVE_LINK_PCIE,
	DRIVE_LINK_USB,
};

/* The negotiated line rate of each lane, and the most that the drive is known to support. */
struct drive_link {
	enum drive_link_type type;
	uint64_t bits_per_second, max_bits_per_second;
	uint32_t lanes, max_lanes;
};

struct drive_partition {
	char name[DEVICE_NAME_BYTES]; /* "sda1", under /dev */
	uint64_t start_bytes;
	uint64_t length_bytes;
};

struct drive {
	/* These three fields are never uploaded. A report contains a keyed hash of serial. */
	char name[DEVICE_NAME_BYTES]; /* "sda", under /dev */
	char serial[65];
	char virtual_device_type[32]; /* "loop device", "RAID volume", ...; else empty */

	char model[65];
	char firmware[17];
	/* Only the bridge responded: model is empty, and logical_sector_bytes is the bridge's. */
	bool hidden_by_bridge;
	enum drive_transport transport;
	uint64_t capacity_bytes;
	uint32_t logical_sector_bytes;	/* from the drive, else from the kernel */
	uint32_t physical_sector_bytes; /* from the drive only */
	int32_t alignment_offset_bytes; /* of the first aligned sector, or DRIVE_UNKNOWN */
	int32_t rotation_rpm;		/* 0 for solid state, or DRIVE_UNKNOWN */
	enum drive_cache write_cache;
	enum drive_zoned zoned;
	bool supports_trim; /* known only for ATA drives */

	struct drive_link link;
	struct drive_kernel_view kernel;
	struct drive_bridge bridge;
	struct drive_nvme nvme;

	struct drive_partition partitions[DRIVE_MAX_PARTITIONS]; /* sorted by start_bytes */
	size_t partition_count;
};

/* Identifies a whole device. Sends an ATA command only if the kernel
 * has not cached the response and the drive is idle. Returns 0 or a negative errno: -ENXIO if there
 * is no medium. */
[[nodiscard]] int drive_identify(const struct topology_node *disk, struct drive *drive);

/* The same for one of many drives, which share `usage`; each system implements this. If `usage` is
 * nullptr, no ATA command is sent. It also identifies a disk whose sectors the kernel rejects: then
 * kernel.capacity_bytes is 0, and so is logical_sector_bytes if reading it needs root. */
[[nodiscard]] int os_identify_drive(const struct topology_node *disk, struct usage_snapshot *usage,
				    struct drive *drive);

/* Returns whether an operating system can use sectors of this size: not 520 or 528 bytes. */
[[nodiscard]] static inline bool is_usable_sector_size(uint32_t sector_bytes)
{
	return (sector_bytes & (sector_bytes - 1)) == 0;
}

/* Lists every drive that has a medium, sorted by name. Includes attached loop devices and RAID
 * volumes; excludes optical drives, RAM disks and device-mapper volumes. Does not require root,
 * writes nothing, and sends no ATA command to a drive that is in use. Returns 0 or a negative
 * errno. The caller frees *drives. */
[[nodiscard]] int drive_list(struct drive **drives, size_t *count);

/* Formats a description for messages: "WDC WD10EARS-00Y5B1, 1.0 TB", "loop device, 1.1 GB". */
void drive_describe(const struct drive *drive, char *text, size_t text_bytes);
