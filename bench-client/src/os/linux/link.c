/* The negotiated speed of a drive's link, from sysfs. */
#include "os/linux/internal.h"
#include "os/linux/sysfs.h"
#include "util/text.h"
#include <stdlib.h>

constexpr double MEGA = 1e6;
constexpr double GIGA = 1e9;
constexpr uint64_t USB_3_BITS_PER_SECOND = 5'000'000'000;
/* A USB 3 device reports version 2.10 on a USB 2 link. */
constexpr double MIN_USB_3_VERSION = 2.1;

/* Parses the number at the start of an attribute such as "6.0 Gbps" or "8.0 GT/s PCIe". */
static double read_decimal(const char *name, const char *directory, const char *attribute)
{
	char path[96];
	char text[32];
	text_format(path, sizeof(path), "%s%s", directory, attribute);
	sysfs_read_string(name, path, text, sizeof(text));
	return strtod(text, nullptr);
}

static struct drive_link read_pcie_link(const char *name)
{
	/* With multipath, "device" is the subsystem, and the controllers lie below it. */
	const char *device = sysfs_exists(name, "device/device/current_link_speed")
				     ? "device/device/"
				     : "device/nvme*/device/";
	return (struct drive_link){
		.type = DRIVE_LINK_PCIE,
		.bits_per_second =
			(uint64_t)(GIGA * read_decimal(name, device, "current_link_speed")),
		.max_bits_per_second =
			(uint64_t)(GIGA * read_decimal(name, device, "max_link_speed")),
		.lanes = (uint32_t)read_decimal(name, device, "current_link_width"),
		.max_lanes = (uint32_t)read_decimal(name, device, "max_link_width"),
	};
}

static struct drive_link read_usb_link(const struct drive *drive)
{
	const char *name = drive->name;
	uint64_t speed = (uint64_t)(MEGA * read_decimal(name, SYSFS_USB_DEVICE, "speed"));
	/* The drive's own SATA link, if it has one, is always faster than USB 2. */
	bool needs_usb_3 = drive->link.max_bits_per_second ||
			   read_decimal(name, SYSFS_USB_DEVICE, "version") >= MIN_USB_3_VERSION;
	return (struct drive_link){
		.type = DRIVE_LINK_USB,
		.bits_per_second = speed,
		.max_bits_per_second =
			needs_usb_3 && speed < USB_3_BITS_PER_SECOND ? USB_3_BITS_PER_SECOND : 0,
		.lanes = 1,
		.max_lanes = 1,
	};
}

void read_drive_link(struct drive *drive)
{
	if (drive->bridge.present) {
		drive->link = read_usb_link(drive);
	} else if (text_starts_with(drive->name, "nvme")) {
		drive->link = read_pcie_link(drive->name);
	} else if (drive->link.type == DRIVE_LINK_SATA) {
		/* IDENTIFY data dates from the last scan, and older drives omit the speed. */
		double speed = read_decimal(drive->name, "device/../../../",
					    "link*/ata_link/link*/sata_spd");
		if (speed > 0)
			drive->link.bits_per_second = (uint64_t)(GIGA * speed);
	}
}
