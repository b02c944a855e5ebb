/* The findings about a drive itself. Each find function returns whether it has set *finding. */
#include "audit/internal.h"
#include "identify/link.h"
#include "util/text.h"
#include "util/units.h"

constexpr uint64_t SATA_2_BITS_PER_SECOND = 3'000'000'000;
constexpr uint64_t USB_2_BITS_PER_SECOND = 480'000'000;

static bool find_unsupported_sector_size(const struct audited_drive *audited,
					 struct finding *finding)
{
	uint32_t sector_bytes = audited->drive.logical_sector_bytes;
	if (is_usable_sector_size(sector_bytes))
		return false;
	finding->code = FINDING_UNSUPPORTED_SECTOR_SIZE;
	finding->severity = SEVERITY_WARNING;
	SET_TEXT(finding->message,
		 "The drive is formatted with %u-byte sectors, as storage arrays use.",
		 sector_bytes);
	SET_TEXT(finding->cost, "The kernel cannot read or write it.");
	SET_TEXT(finding->fix,
		 "Reformat it with `sg_format --format --size=%d`, which can take a day.",
		 sector_bytes < ADVANCED_FORMAT_BYTES ? 512 : 4096);
	finding->fix_destroys_data = true;
	return true;
}

static bool find_firmware_advisory(const struct audited_drive *audited, struct finding *finding)
{
	if (!audited->catalogue.advisory[0])
		return false;
	finding->code = FINDING_FIRMWARE_ADVISORY;
	finding->severity = SEVERITY_WARNING;
	SET_TEXT(finding->message, "The drive's firmware has a known fault. %s",
		 audited->catalogue.advisory);
	SET_TEXT(finding->cost, "The drive can hang or lose data.");
	SET_TEXT(finding->fix, "Back up, and install the manufacturer's firmware update.");
	return true;
}

/* Returns a layer whose contents are one of `types`, or nullptr. */
static const struct layer *find_contents(const struct layer *root, const char *types)
{
	const struct layer *layer = root;
	while (layer && !(layer->contents[0] && text_is_one_of(layer->contents, types)))
		layer = get_next_layer(layer);
	return layer;
}

static bool is_host_managed(const struct audited_drive *audited)
{
	return audited->drive.zoned == DRIVE_ZONED_HOST_MANAGED ||
	       audited->catalogue.recording == RECORDING_HOST_MANAGED;
}

static bool find_host_managed_zones(const struct audited_drive *audited, struct finding *finding)
{
	if (!is_host_managed(audited))
		return false;
	finding->code = FINDING_HOST_MANAGED;
	finding->severity = find_contents(audited->root, "btrfs f2fs zonefs") ? SEVERITY_INFO
									      : SEVERITY_WARNING;
	SET_TEXT(finding->message,
		 "The drive is host-managed: each zone accepts only sequential writes.");
	SET_TEXT(finding->cost, "ZFS, md and ordinary filesystems cannot use it at all.");
	SET_TEXT(finding->fix, "Use it only with a zoned filesystem: btrfs, F2FS or zonefs.");
	return true;
}

static bool find_shingling(const struct audited_drive *audited, struct finding *finding)
{
	if (is_host_managed(audited) || (audited->drive.zoned == DRIVE_ZONED_UNDECLARED &&
					 audited->catalogue.recording != RECORDING_SHINGLED))
		return false;
	finding->code = FINDING_SHINGLED;
	finding->severity = SEVERITY_WARNING;
	const struct layer *member = find_contents(audited->root, "zfs_member linux_raid_member");
	const char *pool_name = member ? member->zfs.pool_name : "";
	SET_TEXT(finding->message, "The drive is shingled (SMR)%s%s.",
		 pool_name[0] ? ", and a member of the ZFS pool "
		 : member     ? ", and a member of an array"
			      : "",
		 pool_name);
	SET_TEXT(finding->cost, "Sustained writes can slow to a few MB/s%s.",
		 member ? ", so a resilver or rebuild can take days or fail" : "");
	if (member)
		SET_TEXT(finding->fix, "Replace it with a conventional (CMR) drive, using `%s`.",
			 pool_name[0] ? "zpool replace" : "mdadm --replace");
	else
		SET_TEXT(finding->fix,
			 "Use it for data that is seldom rewritten, and not in ZFS or RAID.");
	return true;
}

static bool find_probable_shingling(const struct audited_drive *audited, struct finding *finding)
{
	const struct drive *drive = &audited->drive;
	uint64_t collapse_bytes = audited->probe.collapse_after_bytes;
	if (drive->rotation_rpm <= 0 || drive->zoned != DRIVE_ZONED_UNDECLARED ||
	    audited->catalogue.recording > RECORDING_CONVENTIONAL)
		return false;
	finding->code = FINDING_PROBABLY_SHINGLED;
	SET_TEXT(finding->cost,
		 "A resilver or RAID rebuild on a shingled drive can take days or fail.");
	SET_TEXT(finding->fix, "Check its data sheet before you use it in ZFS or RAID.");
	if (collapse_bytes) {
		finding->severity = SEVERITY_WARNING;
		SET_TEXT(
			finding->message,
			"The drive is probably shingled (SMR): its write rate collapsed after %s in a test.",
			format_size(collapse_bytes).text);
		return true;
	}
	SET_TEXT(finding->message,
		 "The drive is probably shingled (SMR): it is a hard drive that supports TRIM.");
	return drive->supports_trim && audited->catalogue.recording == RECORDING_UNKNOWN &&
	       drive->transport != DRIVE_TRANSPORT_VIRTUAL;
}

static bool find_bridge_sector_size(const struct audited_drive *audited, struct finding *finding)
{
	const struct drive *drive = &audited->drive;
	uint32_t bridge_bytes = drive->bridge.logical_sector_bytes;
	if (!bridge_bytes || bridge_bytes == drive->logical_sector_bytes ||
	    !drive->kernel.capacity_bytes)
		return false;
	finding->code = FINDING_BRIDGE_SECTOR_SIZE;
	finding->severity = SEVERITY_WARNING;
	SET_TEXT(finding->message,
		 "The USB bridge presents %u-byte sectors, but the drive's are %u bytes.",
		 bridge_bytes, drive->logical_sector_bytes);
	SET_TEXT(finding->cost,
		 "If the enclosure fails, the partition table is unreadable over SATA.");
	SET_TEXT(
		finding->fix,
		"Back up, connect the drive through SATA or another enclosure, and partition it again.");
	finding->fix_destroys_data = true;
	return true;
}

static bool find_slow_link(const struct audited_drive *audited, struct finding *finding)
{
	static const char *const FIXES[] = {
		[DRIVE_LINK_SATA] =
			"Try another cable and port, and look for link errors in the kernel's log.",
		[DRIVE_LINK_PCIE] = "Move it to a faster slot, if the machine has one.",
		[DRIVE_LINK_USB] = "Connect it through a USB 3 port, cable and enclosure.",
	};
	const struct drive_link *link = &audited->drive.link;
	bool is_sata = link->type == DRIVE_LINK_SATA;
	/* No hard drive is faster than SATA at 3 Gb/s. */
	if (link->type == DRIVE_LINK_UNKNOWN || !link_is_degraded(link) ||
	    (is_sata && audited->drive.rotation_rpm != 0 &&
	     link->bits_per_second >= SATA_2_BITS_PER_SECOND))
		return false;
	finding->code = FINDING_LINK_SPEED_LIMITED;
	/* An older port or slot is common, and is no fault. */
	if (link->bits_per_second <= USB_2_BITS_PER_SECOND ||
	    (is_sata && link->max_bits_per_second > 2 * link->bits_per_second))
		finding->severity = SEVERITY_WARNING;
	SET_TEXT(finding->message, "The %s link runs at %s, but the drive can use %s.",
		 link_get_type_label(link), link_format_speed(link).text,
		 link_format_max_speed(link).text);
	SET_TEXT(finding->cost, "Transfers are limited to less than %.0f MB/s.",
		 link_get_limit_bytes_per_second(link) / 1e6);
	SET_TEXT(finding->fix, "%s", FIXES[link->type]);
	return true;
}

static bool find_faster_lba_format(const struct audited_drive *audited, struct finding *finding)
{
	const struct drive_nvme *nvme = &audited->drive.nvme;
	const struct drive_lba_format *current = nullptr, *fastest = nullptr;
	for (size_t i = 0; i < nvme->lba_format_count; i++) {
		const struct drive_lba_format *format = &nvme->lba_formats[i];
		if (format->in_use)
			current = format;
		if (format->metadata_bytes == 0 && format->data_bytes <= ADVANCED_FORMAT_BYTES &&
		    (!fastest || format->relative_performance < fastest->relative_performance))
			fastest = format;
	}
	if (!current || !fastest || fastest->relative_performance >= current->relative_performance)
		return false;
	finding->code = FINDING_LBA_FORMAT_AVAILABLE;
	SET_TEXT(finding->message,
		 "The drive rates its %u-byte format faster than the %u-byte one in use.",
		 fastest->data_bytes, current->data_bytes);
	SET_TEXT(finding->cost, "Some speed. The drive does not say how much.");
	SET_TEXT(finding->fix,
		 "When the drive is next empty, run `nvme format --block-size=%u` on it.",
		 fastest->data_bytes);
	finding->fix_destroys_data = true;
	return true;
}

/* Only information: nothing changes the drive's report, and each layer has its own finding. */
static bool find_misreported_sector_size(const struct audited_drive *audited,
					 struct finding *finding)
{
	const struct sector_geometry *geometry = &audited->geometry;
	const struct drive *drive = &audited->drive;
	uint32_t reported_bytes = geometry_from_drive(drive).physical_bytes;
	if (geometry->source == SOURCE_OPTION || geometry->physical_bytes <= reported_bytes)
		return false;
	finding->code = FINDING_MISREPORTED_SECTOR_SIZE;
	SET_TEXT(finding->message, "The drive reports %u-byte physical sectors, but %s %u.",
		 reported_bytes,
		 geometry->source == SOURCE_PROBE ? "a probe on this machine measured"
						  : "its model is known to have",
		 geometry->physical_bytes);
	SET_TEXT(finding->cost, "Tools that trust the report choose sizes that are too small.");
	SET_TEXT(
		finding->fix,
		"Give sizes explicitly, as in `zpool create -o ashift=%u` or `mkfs.xfs -s size=4096`.",
		geometry_get_advised_ashift(geometry, drive->logical_sector_bytes));
	return true;
}

static bool find_unknown_identity(const struct audited_drive *audited, struct finding *finding)
{
	const struct drive *drive = &audited->drive;
	finding->code = FINDING_UNCHECKED;
	SET_TEXT(finding->fix, "Run it with sudo.");
	if (drive->logical_sector_bytes == 0) {
		SET_TEXT(finding->message,
			 "The drive has no capacity, and only root may read its sector size.");
	} else if (drive->transport == DRIVE_TRANSPORT_NVME && drive->nvme.lba_format_count == 0) {
		SET_TEXT(finding->message, "The drive's LBA formats could not be read.");
	} else if (drive->transport == DRIVE_TRANSPORT_USB &&
		   audited->geometry.source == SOURCE_UNKNOWN) {
		SET_TEXT(finding->message,
			 "The USB bridge hides the drive's physical sector size.");
		SET_TEXT(
			finding->fix,
			"Run it with sudo while the drive is unmounted, or add --physical-sector-size 4096.");
	} else {
		return false;
	}
	return true;
}

void check_drive(const struct audited_drive *drive, struct finding_list *findings)
{
	static bool (*const CHECKS[])(const struct audited_drive *, struct finding *) = {
		find_unsupported_sector_size,
		find_firmware_advisory,
		find_host_managed_zones,
		find_shingling,
		find_probable_shingling,
		find_bridge_sector_size,
		find_slow_link,
		find_faster_lba_format,
		find_misreported_sector_size,
		find_unknown_identity,
	};
	for (size_t i = 0; i < ARRAY_LENGTH(CHECKS); i++) {
		struct finding finding = { .location = drive->root->location };
		if (CHECKS[i](drive, &finding))
			findings_add(findings, &finding);
	}
}
