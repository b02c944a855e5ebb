/* The findings about a layer's own block size, and about layers that could not be read. Each find
 * function returns whether it has set *finding. */
#include "audit/internal.h"
#include "core/arithmetic.h"
#include "util/text.h"
#include "util/units.h"
#include <string.h>

static const struct {
	const char *cause;
	const char *fix;
} UNCHECKED_TEXTS[] = {
	[UNCHECKED_NEEDS_ROOT] = { "that needs root", "Run it with sudo." },
	[UNCHECKED_STANDBY] = { "a drive is in standby", "Name the drive, to let it spin up." },
	[UNCHECKED_POWER_UNKNOWN] = { "a drive may be in standby",
				      "Name the drive, to let it spin up." },
	[UNCHECKED_LOCKED] = { "the volume is locked", "Open it with `cryptsetup open`." },
	[UNCHECKED_INACTIVE] = { "the volume is inactive, and not stored in one range",
				 "Assemble or activate it." },
	[UNCHECKED_SUSPENDED] = { "a volume is suspended", "Run it again later." },
	[UNCHECKED_BUSY] = { "a test or another program has locked the drive",
			     "Run it again later." },
	[UNCHECKED_UNSUPPORTED] = { "this type of volume is not supported",
				    "Check it with its own tools." },
	[UNCHECKED_AMBIGUOUS] = { "there are several signatures",
				  "List them with `wipefs`, or mount the filesystem." },
	[UNCHECKED_DAMAGED] = { "the metadata is damaged, or too large",
				"Check it with its own tools." },
	[UNCHECKED_UNREADABLE] = { "a read failed", "Look for errors in the kernel's log." },
};

/* Linux filesystems and dm-crypt cannot go above the page size. */
static uint32_t get_required_bytes(const struct audited_drive *drive)
{
	return min_i64(drive->geometry.physical_bytes, ADVANCED_FORMAT_BYTES);
}

/* Only information: an aligned filesystem with large blocks still writes whole sectors. */
static bool find_small_encryption_sector(const struct audited_drive *drive,
					 const struct layer *layer, struct finding *finding)
{
	uint32_t required_bytes = get_required_bytes(drive);
	if ((layer->type != LAYER_LUKS1 && layer->type != LAYER_LUKS2) ||
	    layer->sector_bytes >= required_bytes)
		return false;
	finding->code = FINDING_ENCRYPTION_SECTOR_TOO_SMALL;
	finding->location = layer->parent->location;
	SET_TEXT(finding->message,
		 "LUKS encrypts %u-byte sectors, on a drive with %u-byte physical sectors.",
		 layer->sector_bytes, drive->geometry.physical_bytes);
	SET_TEXT(
		finding->cost,
		"Encryption takes more processor time, and the volume accepts writes that cover part of a physical sector.");
	SET_TEXT(
		finding->fix,
		"Back up and close it, then run %s`cryptsetup reencrypt --sector-size %u`. Only do so if its contents use no smaller blocks.",
		layer->type == LAYER_LUKS1 ? "`cryptsetup convert --type luks2` and " : "",
		required_bytes);
	return true;
}

static bool find_small_block_size(const struct audited_drive *drive, const struct layer *layer,
				  struct finding *finding)
{
	uint32_t required_bytes = get_required_bytes(drive);
	if (layer->block_bytes == 0 || layer->block_bytes >= required_bytes)
		return false;
	bool is_xfs = strcmp(layer->contents, "xfs") == 0;
	bool is_ext = text_starts_with(layer->contents, "ext");
	finding->code = FINDING_BLOCK_SIZE_TOO_SMALL;
	finding->severity = SEVERITY_WARNING;
	SET_TEXT(finding->message,
		 "The %s filesystem has %u-byte %s, on a drive with %u-byte physical sectors.",
		 layer->contents, layer->block_bytes, is_ext ? "blocks" : "sectors",
		 drive->geometry.physical_bytes);
	SET_TEXT(
		finding->cost,
		"Writes of %s cover part of a sector, which the drive must read first. The data is safe.",
		is_xfs ? "its log and metadata" : "small files and metadata");
	SET_TEXT(finding->fix,
		 "Back up, make the filesystem again with `mkfs.%s %s%u`, and restore.",
		 layer->contents,
		 is_ext	  ? "-b "
		 : is_xfs ? "-s size="
			  : "--sectorsize ",
		 required_bytes);
	finding->fix_destroys_data = true;
	return true;
}

static bool find_small_ashift(const struct audited_drive *drive, const struct layer *layer,
			      struct finding *finding)
{
	const struct sector_geometry *geometry = &drive->geometry;
	unsigned ashift = layer->zfs.ashift;
	unsigned advised_ashift = geometry_get_advised_ashift(geometry, layer->sector_bytes);
	if (ashift == 0 || ashift >= advised_ashift)
		return false;
	finding->code = FINDING_ASHIFT_TOO_SMALL;
	SET_TEXT(finding->message, "The vdev %s of the ZFS pool %s has ashift=%u (%s)",
		 layer->zfs.vdev_name, layer->zfs.pool_name, ashift,
		 format_size(1U << ashift).text);
	if (1U << ashift < geometry->physical_bytes) {
		finding->severity = SEVERITY_WARNING;
		text_append(finding->message, sizeof(finding->message),
			    ", on a drive with %u-byte physical sectors.",
			    geometry->physical_bytes);
		SET_TEXT(
			finding->cost,
			"Most writes cover part of a sector, which the drive must read first. Writes and resilvers can be several times slower.");
	} else {
		text_append(finding->message, sizeof(finding->message), ".");
		SET_TEXT(
			finding->cost,
			"None while the drive has 512-byte sectors. Nearly every replacement has 4096, and would be slow or refused.");
	}
	SET_TEXT(
		finding->fix,
		"A vdev's ashift cannot change. Back up with `zfs send`, make the pool again with `zpool create -o ashift=%u`, and restore.",
		advised_ashift);
	finding->fix_destroys_data = true;
	return true;
}

static bool find_unchecked_layer(const struct audited_drive *, const struct layer *layer,
				 struct finding *finding)
{
	enum unchecked_reason reason = layer->unknown_offset_reason
					       ? layer->unknown_offset_reason
					       : layer->unknown_contents_reason;
	if (!reason || layer->holds_no_data)
		return false;
	finding->code = FINDING_UNCHECKED;
	SET_TEXT(finding->message, "The %s not checked, because %s.",
		 !layer->unknown_offset_reason		    ? "contents were"
		 : layer->unknown_contents_reason == reason ? "offset and contents were"
							    : "offset was",
		 UNCHECKED_TEXTS[reason].cause);
	SET_TEXT(finding->fix, "%s", UNCHECKED_TEXTS[reason].fix);
	return true;
}

void check_layers(const struct audited_drive *drive, struct finding_list *findings)
{
	static bool (*const CHECKS[])(const struct audited_drive *, const struct layer *,
				      struct finding *) = {
		find_small_encryption_sector,
		find_small_block_size,
		find_small_ashift,
		find_unchecked_layer,
	};
	for (const struct layer *layer = drive->root; layer; layer = get_next_layer(layer)) {
		for (size_t i = 0; i < ARRAY_LENGTH(CHECKS); i++) {
			struct finding finding = { .location = layer->location };
			if (CHECKS[i](drive, layer, &finding))
				findings_add(findings, &finding);
		}
	}
}
