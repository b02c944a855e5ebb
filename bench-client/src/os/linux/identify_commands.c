#include "os/linux/identify_commands.h"
#include "identify/identity.h"
#include "metadata/decoders.h"
#include "os/linux/scsi.h"
#include "os/linux/sysfs.h"
#include "os/posix/handle.h"
#include "topology/usage.h"
#include <fcntl.h>
#include <linux/nvme_ioctl.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <unistd.h>

constexpr uint8_t NVME_IDENTIFY = 0x06;
constexpr uint8_t NVME_GET_FEATURES = 0x0a;
constexpr uint32_t NVME_FEATURE_WRITE_CACHE = 0x06;

/* Opens and locks the device. Returns a negative value on failure, or during a test. */
static int open_locked_device(const char *name, int flags)
{
	int fd = os_is_drive_under_test(name) ? -1 : open_device_node(name, O_RDONLY | flags);
	if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) == 0)
		return fd;
	close(fd);
	return -1;
}

/* For many bridges the kernel assumes that there is no write cache, so fsync() sends no flush. */
static bool flush_write_cache(int fd, const char *name)
{
	static const uint8_t synchronize_cache[10] = { 0x35 };
	struct io_counters counters;
	if (fsync(fd) != 0 || os_read_io_counters(name, &counters) != 0)
		return false;
	return counters.written_bytes == 0 ||
	       sysfs_equals(name, "queue/write_cache", "write back") ||
	       scsi_send_command(fd, synchronize_cache, sizeof(synchronize_cache), nullptr, 0,
				 nullptr) == 0;
}

static bool send_ata_pass_through(int fd, struct drive *drive)
{
	uint8_t data[ATA_IDENTIFY_BYTES] = {};
	return scsi_send_command(fd, ATA_IDENTIFY_CDB, sizeof(ATA_IDENTIFY_CDB), data, sizeof(data),
				 nullptr) == 0 &&
	       decode_ata_identify(data, sizeof(data), drive);
}

bool send_ata_identify(struct drive *drive, struct usage_snapshot *usage)
{
	int fd = usage ? open_locked_device(drive->name, O_EXCL) : -1;
	if (fd < 0)
		return false;
	/* A Samsung HD204UI can lose cached writes when it receives IDENTIFY, so flush first. */
	bool is_identified = usage_snapshot_is_idle(usage, drive->name) &&
			     flush_write_cache(fd, drive->name) && send_ata_pass_through(fd, drive);
	close(fd);
	return is_identified;
}

int send_read_capacity(struct drive *drive)
{
	static const uint8_t read_capacity[10] = { 0x25 };
	int fd = open_device_node(drive->name, O_RDONLY | O_NONBLOCK);
	if (fd < 0)
		return fd;
	uint8_t data[8] = {};
	int code = scsi_send_command(fd, read_capacity, sizeof(read_capacity), data, sizeof(data),
				     nullptr);
	close(fd);
	uint32_t sector_bytes = (uint32_t)decode_big_endian(data + 4, 4);
	if (!code && sector_bytes)
		drive->logical_sector_bytes = drive->physical_sector_bytes = sector_bytes;
	return code;
}

void send_nvme_identify(struct drive *drive)
{
	int fd = open_locked_device(drive->name, 0);
	if (fd < 0)
		return;
	uint8_t data[NVME_IDENTIFY_BYTES] = {};
	struct nvme_admin_cmd identify = {
		.opcode = NVME_IDENTIFY,
		.nsid = (uint32_t)ioctl(fd, NVME_IOCTL_ID),
		.addr = (uintptr_t)data,
		.data_len = sizeof(data),
	};
	if (ioctl(fd, NVME_IOCTL_ADMIN_CMD, &identify) == 0)
		decode_nvme_namespace(data, sizeof(data), &drive->nvme);
	struct nvme_admin_cmd get_write_cache = { .opcode = NVME_GET_FEATURES,
						  .cdw10 = NVME_FEATURE_WRITE_CACHE };
	/* A drive without a volatile write cache would log this command as an error. */
	if (sysfs_equals(drive->name, "queue/write_cache", "write back") &&
	    ioctl(fd, NVME_IOCTL_ADMIN_CMD, &get_write_cache) == 0)
		drive->write_cache = get_write_cache.result & 1 ? DRIVE_CACHE_ON : DRIVE_CACHE_OFF;
	close(fd);
}
