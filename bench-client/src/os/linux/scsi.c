#include "os/linux/scsi.h"
#include "identify/identity.h"
#include <errno.h>
#include <scsi/sg.h>
#include <sys/ioctl.h>

int scsi_send_command(int fd, const uint8_t *command, uint8_t command_bytes, void *data,
		      unsigned data_bytes, uint8_t *sense)
{
	struct sg_io_hdr request = {
		.interface_id = 'S',
		.dxfer_direction = data ? SG_DXFER_FROM_DEV : SG_DXFER_NONE,
		.cmd_len = command_bytes,
		.cmdp = (uint8_t *)command,
		.dxfer_len = data_bytes,
		.dxferp = data,
		.mx_sb_len = sense ? SCSI_SENSE_BYTES : 0,
		.sbp = sense,
		.timeout = ATA_IDENTIFY_TIMEOUT_MS,
	};
	if (ioctl(fd, SG_IO, &request) != 0)
		return -errno;
	return (request.info & SG_INFO_OK_MASK) == SG_INFO_OK ? 0 : -EIO;
}
