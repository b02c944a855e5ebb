/* Identifies drives from GEOM, which any user can read, and from CAM, which requires root and
 * provides the drive's own responses. */
#include "identify/identity.h"
#include "os/freebsd/sysctl.h"
#include "os/posix/handle.h"
#include "topology/geom.h"
#include "util/text.h"
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* These need the headers above, and each other, in this order. */
#include <cam/cam.h>

#include <cam/cam_ccb.h>
#include <cam/scsi/scsi_message.h>
#include <cam/scsi/scsi_pass.h>

struct pass_through {
	int fd;
	struct ccb_hdr address;
};

static bool open_pass_through(const char *name, struct pass_through *pass)
{
	union ccb ccb = { .ccb_h.func_code = XPT_GDEVLIST };
	size_t prefix_length = strcspn(name, "0123456789");
	text_copy_field(ccb.cgdl.periph_name, sizeof(ccb.cgdl.periph_name), name, prefix_length);
	ccb.cgdl.unit_number = (uint32_t)strtoul(name + prefix_length, nullptr, 10);
	int xpt_fd = open_device_node("xpt0", O_RDWR);
	if (xpt_fd < 0)
		return false;
	bool has_pass_device =
		ioctl(xpt_fd, CAMGETPASSTHRU, &ccb) == 0 && ccb.cgdl.status != CAM_GDEVLIST_ERROR;
	close(xpt_fd);
	char node[DEVICE_NAME_BYTES];
	text_format(node, sizeof(node), "%s%u", ccb.cgdl.periph_name, ccb.cgdl.unit_number);
	pass->address = (struct ccb_hdr){ .path_id = ccb.ccb_h.path_id,
					  .target_id = ccb.ccb_h.target_id,
					  .target_lun = ccb.ccb_h.target_lun };
	pass->fd = has_pass_device ? open_device_node(node, O_RDWR) : -1;
	return pass->fd >= 0;
}

static bool submit_ccb(const struct pass_through *pass, union ccb *ccb)
{
	return ioctl(pass->fd, CAMIOCOMMAND, ccb) == 0 &&
	       (ccb->ccb_h.status & CAM_STATUS_MASK) == CAM_REQ_CMP;
}

/* Submits a request that the kernel answers from cached data. It never reaches the drive. */
static bool query_kernel(const struct pass_through *pass, xpt_opcode opcode, union ccb *ccb)
{
	memset(ccb, 0, sizeof(*ccb));
	ccb->ccb_h = pass->address;
	ccb->ccb_h.func_code = opcode;
	return submit_ccb(pass, ccb);
}

static bool read_cached_data(const struct pass_through *pass, uint32_t buffer_type,
			     uint8_t data[NVME_IDENTIFY_BYTES])
{
	union ccb ccb = { .cdai = { .ccb_h = pass->address,
				    .buftype = buffer_type,
				    .bufsiz = NVME_IDENTIFY_BYTES,
				    .buf = data } };
	ccb.ccb_h.func_code = XPT_DEV_ADVINFO;
	ccb.ccb_h.flags = CAM_DIR_IN;
	return submit_ccb(pass, &ccb) && ccb.cdai.provsiz > 0;
}

static void identify_nvme(const struct pass_through *pass, struct drive *drive)
{
	uint8_t data[NVME_IDENTIFY_BYTES] = {};
	drive->transport = DRIVE_TRANSPORT_NVME;
	drive->physical_sector_bytes = drive->logical_sector_bytes;
	drive->rotation_rpm = 0;
	if (read_cached_data(pass, CDAI_TYPE_NVME_CNTRL, data))
		text_copy_field(drive->firmware, sizeof(drive->firmware),
				data + offsetof(struct nvme_controller_data, fr),
				NVME_FIRMWARE_REVISION_LENGTH);
	if (read_cached_data(pass, CDAI_TYPE_NVME_NS, data))
		decode_nvme_namespace(data, sizeof(data), &drive->nvme);
}

/* Sends a SCSI command that reads data_bytes, which may be 0, into `data`. */
static bool send_scsi_command(const struct pass_through *pass, const uint8_t *cdb,
			      uint8_t cdb_bytes, uint8_t *data, uint32_t data_bytes)
{
	union ccb ccb;
	memset(&ccb, 0, sizeof(ccb));
	ccb.ccb_h = pass->address;
	cam_fill_csio(&ccb.csio, 0, nullptr,
		      (data_bytes ? CAM_DIR_IN : CAM_DIR_NONE) | CAM_DEV_QFRZDIS, MSG_SIMPLE_Q_TAG,
		      data, data_bytes, SSD_FULL_SIZE, cdb_bytes, ATA_IDENTIFY_TIMEOUT_MS);
	memcpy(ccb.csio.cdb_io.cdb_bytes, cdb, cdb_bytes);
	return submit_ccb(pass, &ccb);
}

/* Sends ATA IDENTIFY only if nothing else has the drive open, even for reading. Flushes first,
 * because a Samsung HD204UI can lose cached writes when it receives IDENTIFY. The flush is a SCSI
 * command, because DIOCGFLUSH fails with EPERM on a read-only descriptor. */
static void identify_translated_ata(const struct pass_through *pass, struct usage_snapshot *usage,
				    struct drive *drive)
{
	static const uint8_t FLUSH_CDB[10] = { SYNCHRONIZE_CACHE };
	uint8_t data[ATA_IDENTIFY_BYTES] = {};
	if (usage && usage_snapshot_is_idle(usage, drive->name) &&
	    send_scsi_command(pass, FLUSH_CDB, sizeof(FLUSH_CDB), nullptr, 0) &&
	    send_scsi_command(pass, ATA_IDENTIFY_CDB, sizeof(ATA_IDENTIFY_CDB), data, sizeof(data)))
		decode_ata_identify(data, sizeof(data), drive);
}

static void identify_scsi(const struct pass_through *pass, const struct ccb_getdev *device,
			  struct usage_snapshot *usage, struct drive *drive)
{
	struct inquiry_data inquiry;
	union ccb path;
	if (!decode_scsi_inquiry((const uint8_t *)&device->inq_data, sizeof(device->inq_data),
				 &inquiry) ||
	    !query_kernel(pass, XPT_PATH_INQ, &path))
		return;
	if (SID_TYPE(&device->inq_data) == T_ZBC_HM)
		drive->zoned = DRIVE_ZONED_HOST_MANAGED;
	if (path.cpi.transport == XPORT_USB) {
		identity_set_bridge(drive, &inquiry);
		text_format(drive->bridge.driver, sizeof(drive->bridge.driver), "umass");
		if (!inquiry.removable)
			identify_translated_ata(pass, usage, drive);
	} else if (strcmp(inquiry.vendor, "ATA") == 0) {
		drive->transport = DRIVE_TRANSPORT_SATA;
		identify_translated_ata(pass, usage, drive);
	} else {
		if (path.cpi.transport == XPORT_SAS)
			drive->transport = DRIVE_TRANSPORT_SAS;
		else if (path.cpi.transport == XPORT_ISCSI || path.cpi.transport == XPORT_FC)
			identity_mark_virtual(drive, VIRTUAL_TYPE_NETWORK_VOLUME);
		identity_set_inquiry(drive, &inquiry);
	}
}

/* The kernel has byte-swapped and trimmed the strings, which invalidates the checksum. */
static void identify_ata(const struct ccb_getdev *device, struct drive *drive)
{
	struct ata_params identify_data = device->ident_data;
	identify_data.integrity = 0;
	drive->transport = DRIVE_TRANSPORT_SATA;
	decode_ata_identify((const uint8_t *)&identify_data, sizeof(identify_data), drive);
	text_copy_field(drive->model, sizeof(drive->model), identify_data.model,
			sizeof(identify_data.model));
	text_copy_field(drive->firmware, sizeof(drive->firmware), identify_data.revision,
			sizeof(identify_data.revision));
	text_copy_field(drive->serial, sizeof(drive->serial), identify_data.serial,
			sizeof(identify_data.serial));
}

static void identify_through_cam(struct usage_snapshot *usage, struct drive *drive)
{
	struct pass_through pass;
	if (!open_pass_through(drive->name, &pass))
		return;
	union ccb device;
	cam_proto protocol =
		query_kernel(&pass, XPT_GDEV_TYPE, &device) ? device.cgd.protocol : PROTO_UNKNOWN;
	if (protocol == PROTO_ATA)
		identify_ata(&device.cgd, drive);
	else if (protocol == PROTO_NVME)
		identify_nvme(&pass, drive);
	else if (protocol == PROTO_SCSI)
		identify_scsi(&pass, &device.cgd, usage, drive);
	close(pass.fd);
}

static uint32_t read_geom_integer(const char *xml, const char *name, const char *element)
{
	char text[32];
	geom_read_value(xml, name, element, text, sizeof(text));
	return (uint32_t)strtoul(text, nullptr, 10);
}

static void init_from_geom(const char *xml, const struct topology_node *disk, struct drive *drive)
{
	const char *name = disk->name;
	/* stripesize may come from the kernel's quirk table, so it is not stored as the drive's
	 * value. */
	uint32_t stripe_bytes = read_geom_integer(xml, name, "stripesize");
	uint32_t physical_bytes = stripe_bytes > disk->logical_sector_bytes
					  ? stripe_bytes
					  : disk->logical_sector_bytes;
	const struct drive_kernel_view kernel = {
		.capacity_bytes = disk->size_bytes,
		.logical_sector_bytes = disk->logical_sector_bytes,
		.physical_sector_bytes = physical_bytes,
		.alignment_offset_bytes =
			(physical_bytes - read_geom_integer(xml, name, "stripeoffset")) %
			physical_bytes,
	};
	identity_init(drive, name, &kernel);
	static_assert(DRIVE_UNKNOWN == -1);
	drive->rotation_rpm = geom_read_rotation_rpm(xml, name);
	geom_read_value(xml, name, "ident", drive->serial, sizeof(drive->serial));
	/* For a SCSI device, the description may be a bridge's, or truncated. */
	if (text_starts_with(name, "ada") || text_starts_with(name, "nda") ||
	    text_starts_with(name, "nvd"))
		geom_read_value(xml, name, "descr", drive->model, sizeof(drive->model));
	if (text_starts_with(name, "md") || text_starts_with(name, "vtbd") ||
	    text_starts_with(name, "xbd"))
		identity_mark_virtual(drive, VIRTUAL_TYPE_DISK);
	else if (text_starts_with(name, "mfid") || text_starts_with(name, "aacd"))
		identity_mark_virtual(drive, VIRTUAL_TYPE_RAID_VOLUME);
	else if (text_starts_with(name, "nvd"))
		drive->transport = DRIVE_TRANSPORT_NVME;
	else if (text_starts_with(name, "mmcsd") || text_starts_with(name, "sdda"))
		drive->transport = DRIVE_TRANSPORT_MMC;
}

int os_identify_drive(const struct topology_node *disk, struct usage_snapshot *usage,
		      struct drive *drive)
{
	if (disk->size_bytes == 0 || disk->logical_sector_bytes == 0)
		return -ENXIO;
	char *xml = sysctl_read("kern.geom.confxml", nullptr);
	if (!xml)
		return -ENOMEM;
	init_from_geom(xml, disk, drive);
	int code = identity_copy_partitions(drive, disk) ? 0 : -E2BIG;
	if (!code) {
		identify_through_cam(usage, drive);
		identity_finalize(drive);
	}
	free(xml);
	return code;
}
