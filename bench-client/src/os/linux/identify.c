/* Identifies drives from data that the kernel has cached. Reading it does not require root, and
 * does not spin up the drive. */
#include "identify/identity.h"
#include "os/linux/identify_commands.h"
#include "os/linux/internal.h"
#include "os/linux/sysfs.h"
#include "util/text.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>

constexpr size_t VPD_PAGE_BYTES = 1024;

static enum drive_zoned read_zone_model(const char *name)
{
	if (sysfs_equals(name, "queue/zoned", "host-managed") ||
	    sysfs_equals(name, "device/scsi_disk/*/zoned_cap", "host-managed"))
		return DRIVE_ZONED_HOST_MANAGED;
	if (sysfs_equals(name, "device/scsi_disk/*/zoned_cap", "host-aware"))
		return DRIVE_ZONED_HOST_AWARE;
	if (sysfs_equals(name, "device/scsi_disk/*/zoned_cap", "drive-managed"))
		return DRIVE_ZONED_DRIVE_MANAGED;
	return DRIVE_ZONED_UNDECLARED;
}

static bool identify_from_udev(struct drive *drive)
{
	char properties[UDEV_RECORD_BYTES];
	read_udev_record(drive->name, properties);
	return decode_udev_ata(properties, drive);
}

static bool identify_from_vpd(struct drive *drive, const struct inquiry_data *inquiry)
{
	uint8_t page[VPD_PAGE_BYTES];
	return decode_vpd_ata(page,
			      sysfs_read_bytes(drive->name, "device/vpd_pg89", page, sizeof(page)),
			      inquiry, drive);
}

static void identify_usb(struct drive *drive, const struct inquiry_data *inquiry,
			 struct usage_snapshot *usage)
{
	char vendor_id[8];
	char product_id[8];
	identity_set_bridge(drive, inquiry);
	sysfs_read_string(drive->name, SYSFS_USB_DEVICE "idVendor", vendor_id, sizeof(vendor_id));
	sysfs_read_string(drive->name, SYSFS_USB_DEVICE "idProduct", product_id,
			  sizeof(product_id));
	text_format(drive->bridge.usb_id, sizeof(drive->bridge.usb_id), "%s:%s", vendor_id,
		    product_id);
	sysfs_read_link_name(drive->name, SYSFS_USB_INTERFACE "driver", drive->bridge.driver,
			     sizeof(drive->bridge.driver));
	/* Flash drives and card readers have no ATA drive, and some hang on ATA commands. */
	if (inquiry->removable || identify_from_vpd(drive, inquiry) ||
	    send_ata_identify(drive, usage))
		return;
	/* udev records no sector sizes. The kernel's logical size is known to be the drive's only
	 * if it is 512, because a bridge may present larger sectors. */
	if (drive->kernel.logical_sector_bytes == 512)
		identify_from_udev(drive);
}

static void identify_translated_ata(struct drive *drive, const struct inquiry_data *inquiry,
				    struct usage_snapshot *usage)
{
	drive->transport = DRIVE_TRANSPORT_SATA;
	if (send_ata_identify(drive, usage) || identify_from_udev(drive))
		return;
	/* INQUIRY truncates the model to 16 characters, and the firmware to 4. */
	if (strlen(inquiry->product) < sizeof(inquiry->product) - 2)
		text_format(drive->model, sizeof(drive->model), "%s", inquiry->product);
}

/* Reads the name of the host adapter's driver. The SCSI address starts with the host number. */
static void read_host_driver(const char *name, char *driver, size_t driver_bytes)
{
	glob_t disks = sysfs_glob(name, "device/scsi_disk/*");
	char path[64] = "";
	char raw[64];
	if (disks.gl_pathc)
		text_format(path, sizeof(path), "/sys/class/scsi_host/host%lu/proc_name",
			    strtoul(sysfs_get_basename(disks.gl_pathv[0]), nullptr, 10));
	globfree(&disks);
	text_copy_field(driver, driver_bytes, raw, sysfs_read_file(path, raw, sizeof(raw)));
}

static void identify_native_scsi(struct drive *drive, const struct inquiry_data *inquiry)
{
	char driver[32];
	read_host_driver(drive->name, driver, sizeof(driver));
	const char *name = drive->name;
	uint8_t page[VPD_PAGE_BYTES];
	identity_copy_kernel_sizes(drive);
	decode_vpd_serial(page, sysfs_read_bytes(name, "device/vpd_pg80", page, sizeof(page)),
			  drive);
	decode_vpd_characteristics(
		page, sysfs_read_bytes(name, "device/vpd_pgb1", page, sizeof(page)), drive);
	size_t page_bytes = sysfs_read_bytes(name, "device/vpd_pg83", page, sizeof(page));

	/* Hypervisors and RAID controllers also pass through physical drives, which report a SAS
	 * port. */
	if (sysfs_exists(name, "device/../../iscsi_session") ||
	    sysfs_exists(name, "device/../../fc_remote_ports"))
		identity_mark_virtual(drive, VIRTUAL_TYPE_NETWORK_VOLUME);
	else if (sysfs_exists(name, "device/../../sas_device") ||
		 vpd_has_sas_port(page, page_bytes))
		drive->transport = DRIVE_TRANSPORT_SAS;
	else if (text_is_one_of(driver, "virtio_scsi storvsc_host vmw_pvscsi scsifront ibmvscsi"))
		identity_mark_virtual(drive, VIRTUAL_TYPE_DISK);
	else if (text_is_one_of(driver,
				"megaraid_sas aacraid hpsa smartpqi arcmsr mpi3mr mpt2sas mpt3sas"))
		identity_mark_virtual(drive, VIRTUAL_TYPE_RAID_VOLUME);
	identity_set_inquiry(drive, inquiry);
}

static void identify_scsi(struct drive *drive, const struct inquiry_data *inquiry,
			  struct usage_snapshot *usage)
{
	if (sysfs_exists(drive->name, SYSFS_USB_INTERFACE "bInterfaceClass")) {
		identify_usb(drive, inquiry, usage);
		return;
	}
	if (identify_from_vpd(drive, inquiry))
		drive->transport = DRIVE_TRANSPORT_SATA;
	else if (strcmp(inquiry->vendor, "ATA") == 0)
		identify_translated_ata(drive, inquiry, usage);
	else
		identify_native_scsi(drive, inquiry);
	/* The cached IDENTIFY data dates from the last scan, and the write cache setting may have
	 * changed since. */
	char cache_type[32];
	if (sysfs_read_string(drive->name, "device/scsi_disk/*/cache_type", cache_type,
			      sizeof(cache_type)))
		drive->write_cache = text_starts_with(cache_type, "write back") ? DRIVE_CACHE_ON
										: DRIVE_CACHE_OFF;
}

static void identify_nvme(struct drive *drive)
{
	const char *name = drive->name;
	drive->transport = DRIVE_TRANSPORT_NVME;
	sysfs_read_string(name, "device/model", drive->model, sizeof(drive->model));
	sysfs_read_string(name, "device/firmware_rev", drive->firmware, sizeof(drive->firmware));
	sysfs_read_string(name, "device/serial", drive->serial, sizeof(drive->serial));
	/* NVMe has no physical sector size; the kernel derives one from the preferred write
	 * size. */
	drive->physical_sector_bytes = drive->logical_sector_bytes;
	drive->rotation_rpm = sysfs_read_u64(name, "queue/rotational") ? DRIVE_UNKNOWN : 0;
	send_nvme_identify(drive);

	/* With multipath, "device" is the subsystem, and the controllers lie below it. */
	char transport[16];
	if ((sysfs_read_string(name, "device/transport", transport, sizeof(transport)) ||
	     sysfs_read_string(name, "device/nvme*/transport", transport, sizeof(transport))) &&
	    text_is_one_of(transport, "tcp rdma fc loop"))
		identity_mark_virtual(drive, VIRTUAL_TYPE_NETWORK_VOLUME);
}

static void identify_mmc(struct drive *drive)
{
	char revision[32];
	drive->transport = DRIVE_TRANSPORT_MMC;
	drive->rotation_rpm = 0;
	sysfs_read_string(drive->name, "device/name", drive->model, sizeof(drive->model));
	sysfs_read_string(drive->name, "device/serial", drive->serial, sizeof(drive->serial));
	sysfs_read_string(drive->name, "device/fwrev", revision, sizeof(revision));
	text_format(drive->firmware, sizeof(drive->firmware), "%s",
		    revision + (text_starts_with(revision, "0x") ? 2 : 0));
	identity_copy_kernel_sizes(drive);
}

static void identify_other(struct drive *drive)
{
	const char *name = drive->name;
	identity_copy_kernel_sizes(drive);
	if (sysfs_exists(name, "loop"))
		identity_mark_virtual(drive, "loop device");
	else if (sysfs_exists(name, "md"))
		identity_mark_virtual(drive, VIRTUAL_TYPE_RAID_VOLUME);
	else if (sysfs_exists(name, "dm"))
		identity_mark_virtual(drive, "device-mapper volume");
	else if (text_starts_with(name, "nbd") || text_starts_with(name, "rbd"))
		identity_mark_virtual(drive, VIRTUAL_TYPE_NETWORK_VOLUME);
	else if (text_starts_with(name, "vd") || text_starts_with(name, "xvd") ||
		 !sysfs_exists(name, "device"))
		identity_mark_virtual(drive, VIRTUAL_TYPE_DISK);
}

/* The kernel gives a disk no capacity if it cannot use its sectors. */
static int identify_unusable_disk(struct drive *drive)
{
	if (!is_usable_sector_size(drive->logical_sector_bytes))
		return 0; /* from the cached IDENTIFY data */
	int code = send_read_capacity(drive);
	if (code == -EACCES)
		drive->logical_sector_bytes = 0;
	return code == -EACCES || !is_usable_sector_size(drive->logical_sector_bytes) ? 0 : -ENXIO;
}

int os_identify_drive(const struct topology_node *disk, struct usage_snapshot *usage,
		      struct drive *drive)
{
	const char *name = disk->name;
	const struct drive_kernel_view kernel = {
		.capacity_bytes = disk->size_bytes,
		.logical_sector_bytes = disk->logical_sector_bytes,
		.physical_sector_bytes =
			(uint32_t)sysfs_read_u64(name, "queue/physical_block_size"),
		.alignment_offset_bytes = (uint32_t)sysfs_read_u64(name, "alignment_offset"),
		.minimum_io_bytes = (uint32_t)sysfs_read_u64(name, "queue/minimum_io_size"),
		.optimal_io_bytes = (uint32_t)sysfs_read_u64(name, "queue/optimal_io_size"),
	};
	bool is_fixed_scsi_disk =
		sysfs_exists(name, "device/scsi_disk") && !sysfs_read_u64(name, "removable");
	if ((kernel.capacity_bytes == 0 && !is_fixed_scsi_disk) || kernel.logical_sector_bytes == 0)
		return -ENXIO;
	identity_init(drive, name, &kernel);
	drive->zoned = read_zone_model(name);
	if (!identity_copy_partitions(drive, disk))
		return -E2BIG;

	uint8_t data[VPD_PAGE_BYTES];
	struct inquiry_data inquiry;
	if (decode_scsi_inquiry(data, sysfs_read_bytes(name, "device/inquiry", data, sizeof(data)),
				&inquiry))
		identify_scsi(drive, &inquiry, usage);
	else if (text_starts_with(name, "nvme"))
		identify_nvme(drive);
	else if (text_starts_with(name, "mmcblk"))
		identify_mmc(drive);
	else
		identify_other(drive);
	read_drive_link(drive);
	identity_finalize(drive);
	return kernel.capacity_bytes ? 0 : identify_unusable_disk(drive);
}
