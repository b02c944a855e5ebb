/* identity.h: the portable steps that build a struct drive from decoded responses. */
#pragma once
#include "identify/decode.h"

constexpr char VIRTUAL_TYPE_DISK[] = "virtual disk";
constexpr char VIRTUAL_TYPE_RAID_VOLUME[] = "RAID volume";
constexpr char VIRTUAL_TYPE_NETWORK_VOLUME[] = "network volume";

/* ATA PASS-THROUGH (12): PIO data in, one block, IDENTIFY DEVICE. udev sends this command to every
 * fixed USB disk, so bridges tolerate it. */
constexpr uint8_t ATA_IDENTIFY_CDB[] = { 0xa1, 0x08, 0x0e, 0, 1, 0, 0, 0, 0, 0xec, 0, 0 };
constexpr uint32_t ATA_IDENTIFY_TIMEOUT_MS = 20000; /* allows for spin-up */

/* Initializes *drive with the kernel's values. All other fields are unknown. */
void identity_init(struct drive *drive, const char *name, const struct drive_kernel_view *kernel);

/* Copies the physical sector size and alignment offset from drive->kernel. Use it only where the
 * kernel passes the drive's values on unchanged. */
void identity_copy_kernel_sizes(struct drive *drive);

/* Sets model and firmware from INQUIRY data, and marks a storage array's volume as virtual. */
void identity_set_inquiry(struct drive *drive, const struct inquiry_data *inquiry);

/* Stores the INQUIRY data and the kernel's sector sizes in drive->bridge. */
void identity_set_bridge(struct drive *drive, const struct inquiry_data *inquiry);

void identity_mark_virtual(struct drive *drive, const char *virtual_device_type);

/* Call last. Detects virtual disks and RAID volumes by name, discards IDENTIFY data that a bridge
 * returned for another drive, and sets hidden_by_bridge. */
void identity_finalize(struct drive *drive);

/* Inserts a partition, sorted by start_bytes. Returns false if the array is full. */
[[nodiscard]] bool identity_add_partition(struct drive *drive, const char *name,
					  uint64_t start_bytes, uint64_t length_bytes);

/* Inserts the partitions of `disk` that hold data. Returns false if the array is full. */
[[nodiscard]] bool identity_copy_partitions(struct drive *drive, const struct topology_node *disk);
