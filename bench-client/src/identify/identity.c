#include "identify/identity.h"
#include "os/os.h"
#include "util/text.h"
#include <string.h>

/* Patterns for model strings, or "vendor product", that do not belong to a physical drive. */
static const char *const VIRTUAL_DISK_PATTERNS[] = {
	"QEMU*",
	"VBOX *",
	"ORCL-VBOX-*",
	"VMware*",
	"*Virtual Disk*",
	"Virtual HD*",
	"*Virtual SSD*",
	"Microsoft NVMe Direct*",
	"MSFT NVMe Accel*",
	"BHYVE *",
	"Google *",
	"nvme_card*",
	"Amazon E*",
	"Linux",
	"Linux scsi_debug",
	"Linux File-*",
	"XENSRC *",
	"NUTANIX *",
	"ORACLE BlockVolume",
	"Alibaba Cloud *",
	"DO Volume",
	"HC Volume",
	"Linode Volume",
	"Msft Storage Space*",
	"SPDK *",
	"*Parallels*",
	nullptr,
};

static const char *const RAID_VOLUME_PATTERNS[] = {
	"*RAID*",	 "*LOGICAL VOLUME*", "DELL PERC*", "DELLBOSS*",	    "Dell BOSS*",
	"LSI *",	 "LSILOGIC *",	     "AVAGO *",	   "BROADCOM *",    "Adaptec *",
	"AMCC *",	 "3ware *",	     "Areca *",	   "*MARVELL* VD*", "FTS PRAID*",
	"SMC SMC[0-9]*", "Intel RS[0-9]*",   "Intel RMS*", "Cisco UCS*",    nullptr,
};

static const char *const NETWORK_VOLUME_PATTERNS[] = {
	"LIO-ORG *", "IET *", "SCST_*", "*iSCSI*", "FreeBSD CTLDISK", "NETAPP LUN*", nullptr,
};

static bool matches_any_pattern(const char *const *patterns, const char *name)
{
	for (; *patterns; patterns++)
		if (os_match_pattern(*patterns, name))
			return true;
	return false;
}

static void reset_reported_fields(struct drive *drive)
{
	drive->model[0] = drive->firmware[0] = drive->serial[0] = '\0';
	drive->capacity_bytes = drive->kernel.capacity_bytes;
	drive->logical_sector_bytes = drive->kernel.logical_sector_bytes;
	drive->physical_sector_bytes = 0;
	drive->alignment_offset_bytes = DRIVE_UNKNOWN;
	drive->rotation_rpm = DRIVE_UNKNOWN;
	drive->write_cache = DRIVE_CACHE_UNKNOWN;
	drive->supports_trim = false;
	if (drive->zoned != DRIVE_ZONED_HOST_MANAGED)
		drive->zoned = DRIVE_ZONED_UNDECLARED;
}

void identity_init(struct drive *drive, const char *name, const struct drive_kernel_view *kernel)
{
	*drive = (struct drive){ .kernel = *kernel };
	reset_reported_fields(drive);
	text_copy_field(drive->name, sizeof(drive->name), name, strlen(name));
}

void identity_copy_kernel_sizes(struct drive *drive)
{
	drive->physical_sector_bytes = drive->kernel.physical_sector_bytes;
	drive->alignment_offset_bytes = (int32_t)drive->kernel.alignment_offset_bytes;
}

void identity_set_inquiry(struct drive *drive, const struct inquiry_data *inquiry)
{
	text_format(drive->model, sizeof(drive->model), "%s%s%s", inquiry->vendor,
		    inquiry->vendor[0] && inquiry->product[0] ? " " : "", inquiry->product);
	text_format(drive->firmware, sizeof(drive->firmware), "%s", inquiry->revision);
	if (inquiry->is_array)
		identity_mark_virtual(drive, VIRTUAL_TYPE_RAID_VOLUME);
}

void identity_set_bridge(struct drive *drive, const struct inquiry_data *inquiry)
{
	struct drive_bridge *bridge = &drive->bridge;
	drive->transport = DRIVE_TRANSPORT_USB;
	bridge->present = true;
	memcpy(bridge->vendor, inquiry->vendor, sizeof(bridge->vendor));
	memcpy(bridge->product, inquiry->product, sizeof(bridge->product));
	memcpy(bridge->revision, inquiry->revision, sizeof(bridge->revision));
	bridge->logical_sector_bytes = drive->kernel.logical_sector_bytes;
	bridge->physical_sector_bytes = drive->kernel.physical_sector_bytes;
}

void identity_mark_virtual(struct drive *drive, const char *virtual_device_type)
{
	drive->transport = DRIVE_TRANSPORT_VIRTUAL;
	text_format(drive->virtual_device_type, sizeof(drive->virtual_device_type), "%s",
		    virtual_device_type);
}

static void detect_virtual_by_name(struct drive *drive, const char *name)
{
	if (matches_any_pattern(VIRTUAL_DISK_PATTERNS, name))
		identity_mark_virtual(drive, VIRTUAL_TYPE_DISK);
	else if (matches_any_pattern(RAID_VOLUME_PATTERNS, name))
		identity_mark_virtual(drive, VIRTUAL_TYPE_RAID_VOLUME);
	else if (matches_any_pattern(NETWORK_VOLUME_PATTERNS, name))
		identity_mark_virtual(drive, VIRTUAL_TYPE_NETWORK_VOLUME);
}

/* Allows addressable_bytes to be 1% smaller, because some enclosures reserve space. */
static bool is_capacity_close(uint64_t addressable_bytes, uint64_t reported_bytes)
{
	constexpr uint64_t TOLERANCE_BYTES = 1024 * 1024;
	return addressable_bytes <= reported_bytes + TOLERANCE_BYTES &&
	       addressable_bytes >= reported_bytes - reported_bytes / 100;
}

/* Returns whether the IDENTIFY capacity matches the kernel's. A multi-bay enclosure may forward
 * every IDENTIFY command to its first drive. */
static bool has_consistent_capacity(const struct drive *drive)
{
	uint64_t addressable_bytes = drive->kernel.capacity_bytes;
	/* Old bridges use a 32-bit sector count, which either wraps around or saturates. */
	uint64_t limit_bytes = (uint64_t)drive->kernel.logical_sector_bytes << 32;
	uint64_t clamped_bytes =
		drive->capacity_bytes < limit_bytes ? drive->capacity_bytes : limit_bytes;
	return is_capacity_close(addressable_bytes, drive->capacity_bytes) ||
	       is_capacity_close(addressable_bytes, drive->capacity_bytes % limit_bytes) ||
	       is_capacity_close(addressable_bytes, clamped_bytes);
}

void identity_finalize(struct drive *drive)
{
	if (drive->bridge.present && !has_consistent_capacity(drive))
		reset_reported_fields(drive);
	if (drive->link.bits_per_second == 0 || drive->link.lanes == 0)
		drive->link = (struct drive_link){};
	drive->hidden_by_bridge = drive->bridge.present && !drive->model[0];
	detect_virtual_by_name(drive, drive->model);
	/* A RAID enclosure may forward IDENTIFY to its first drive, so check its own name too. */
	if (drive->bridge.present) {
		char bridge_name[sizeof(drive->model)];
		text_format(bridge_name, sizeof(bridge_name), "%s %s", drive->bridge.vendor,
			    drive->bridge.product);
		detect_virtual_by_name(drive, bridge_name);
	}
}

bool identity_add_partition(struct drive *drive, const char *name, uint64_t start_bytes,
			    uint64_t length_bytes)
{
	if (drive->partition_count == DRIVE_MAX_PARTITIONS)
		return false;
	struct drive_partition *slot = &drive->partitions[drive->partition_count++];
	for (; slot > drive->partitions && slot[-1].start_bytes > start_bytes; slot--)
		slot[0] = slot[-1];
	*slot = (struct drive_partition){ .start_bytes = start_bytes,
					  .length_bytes = length_bytes };
	text_copy_field(slot->name, sizeof(slot->name), name, strlen(name));
	return true;
}

bool identity_copy_partitions(struct drive *drive, const struct topology_node *disk)
{
	for (size_t i = 0; i < disk->partitions.count; i++) {
		const struct topology_node *partition = disk->partitions.items[i];
		if (!topology_is_extended_partition(partition) &&
		    !identity_add_partition(drive, partition->name, partition->start_bytes,
					    partition->size_bytes))
			return false;
	}
	return true;
}
