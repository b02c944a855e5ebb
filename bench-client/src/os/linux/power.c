/* os_get_power_state(). Neither command that it sends makes a drive spin up. */
#include "identify/decode.h"
#include "os/linux/scsi.h"
#include "os/linux/sysfs.h"
#include "os/posix/handle.h"
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* ATA PASS-THROUGH (12): no data, return the registers, CHECK POWER MODE. */
static const uint8_t CHECK_POWER_MODE_CDB[] = { 0xa1, 0x06, 0x20, 0, 0, 0, 0, 0, 0, 0xe5, 0, 0 };
static const uint8_t REQUEST_SENSE_CDB[] = { 0x03, 0, 0, 0, SCSI_SENSE_BYTES, 0 };

static enum power_state query_drive(int fd, bool may_be_ata)
{
	uint8_t sense[SCSI_SENSE_BYTES] = {};
	if (may_be_ata) {
		if (scsi_send_command(fd, CHECK_POWER_MODE_CDB, sizeof(CHECK_POWER_MODE_CDB),
				      nullptr, 0, sense) == -EPERM)
			return POWER_UNKNOWN;
		enum power_state state = decode_ata_power_state(sense);
		if (state != POWER_UNKNOWN)
			return state;
	}
	return scsi_send_command(fd, REQUEST_SENSE_CDB, sizeof(REQUEST_SENSE_CDB), sense,
				 sizeof(sense), nullptr) == 0
		       ? decode_scsi_power_state(sense)
		       : POWER_UNKNOWN;
}

enum power_state os_get_power_state(const char *name)
{
	/* Only SCSI disks spin down. That includes SATA and USB, but not card readers. */
	if (!sysfs_exists(name, "device/scsi_disk") || sysfs_read_u64(name, "removable") ||
	    sysfs_equals(name, "queue/rotational", "0"))
		return POWER_ACTIVE;
	/* The kernel would resume the drive in order to open it. */
	if (sysfs_equals(name, "device/power/runtime_status", "suspended"))
		return POWER_STANDBY;
	int fd = open_device_node(name, O_RDONLY | O_NONBLOCK);
	if (fd < 0)
		return POWER_UNKNOWN;
	bool may_be_ata = sysfs_equals(name, "device/vendor", "ATA") ||
			  sysfs_exists(name, SYSFS_USB_INTERFACE "bInterfaceClass");
	enum power_state state = query_drive(fd, may_be_ata);
	close(fd);
	return state;
}
