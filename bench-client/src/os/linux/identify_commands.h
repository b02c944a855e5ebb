/* identify_commands.h: commands that are sent to the drive because the kernel does not cache their
 * results. All require root, and no IDENTIFY is sent while a test holds the drive's lock. */
#pragma once
#include "identify/drive.h"

/* Sends ATA IDENTIFY DEVICE through a SCSI or USB translator, only if the drive is not in use.
 * Sends nothing if `usage` is nullptr. Returns whether *drive was updated. */
[[nodiscard]] bool send_ata_identify(struct drive *drive, struct usage_snapshot *usage);

/* Reads the sector size of a SCSI disk into *drive. Returns 0 or a negative errno. */
[[nodiscard]] int send_read_capacity(struct drive *drive);

/* Reads the LBA formats, preferred sizes and write cache state into *drive. */
void send_nvme_identify(struct drive *drive);
