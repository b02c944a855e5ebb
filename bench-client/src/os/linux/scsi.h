/* scsi.h: SCSI commands, through SG_IO. */
#pragma once
#include <stdint.h>

/* Sends a command that returns data_bytes, which may be 0. `sense` is nullptr or has room for
 * SCSI_SENSE_BYTES. Returns 0, -EIO if the command fails, or -EPERM if it needs root. */
[[nodiscard]] int scsi_send_command(int fd, const uint8_t *command, uint8_t command_bytes,
				    void *data, unsigned data_bytes, uint8_t *sense);
