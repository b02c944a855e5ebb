/* Offsets accumulate through the stack, and only the topmost layer's data has to be aligned: LVM
 * shifts its data to compensate for a misaligned partition if the kernel knows of it. Where that
 * data is misaligned, each layer that has shifted it since the last aligned one is reported. */
#include "audit/internal.h"
#include "util/text.h"
#include "util/units.h"
#include <inttypes.h>

/* In ascending order of severity. */
enum misalignment : uint8_t {
	MISALIGNMENT_NONE,
	MISALIGNMENT_POSSIBLE, /* an upper layer's offset is unknown */
	MISALIGNMENT_CERTAIN,
};

static const struct {
	const char *name;
	const char *fix;
} VOLUME_TEXTS[] = {
	[LAYER_MD] = { "md array",
		       "create the array again with `mdadm --create --data-offset=128M`" },
	[LAYER_LVM] = { "LVM volume",
			"create the physical volume again with `pvcreate --dataalignment 1M`" },
	[LAYER_LUKS1] = { "LUKS volume",
			  "create it again with `cryptsetup luksFormat --offset 32768`" },
	[LAYER_LUKS2] = { "LUKS volume",
			  "create it again with `cryptsetup luksFormat --offset 32768`" },
	[LAYER_BCACHE] = { "bcache device",
			   "create it again with `make-bcache -B --data-offset 2048`" },
	[LAYER_OTHER] = { "volume", "map it again at a multiple of 1 MiB" },
};

static void describe_cost(const struct sector_geometry *geometry, struct finding *finding)
{
	struct short_text sector = format_size(geometry->physical_bytes);
	if (geometry->slowdown > 0)
		SET_TEXT(
			finding->cost,
			"Writes of %s there take %.1f times as long as they need to. The data is safe.",
			sector.text, geometry->slowdown);
	else if (geometry->physical_bytes >= ADVANCED_FORMAT_BYTES)
		SET_TEXT(
			finding->cost,
			"Each write covers part of a %s sector, which the drive must read first. Small writes can be several times slower. The data is safe.",
			sector.text);
	else
		SET_TEXT(
			finding->cost,
			"None if the drive has 512-byte sectors, but many that report them do not. `truesector probe` on a directory there measures it.");
}

static void report_layer(const struct audited_drive *drive, const struct layer *layer,
			 uint32_t misalignment_bytes, enum misalignment certainty,
			 struct finding_list *findings)
{
	const struct sector_geometry *geometry = &drive->geometry;
	bool is_costly = certainty == MISALIGNMENT_CERTAIN &&
			 geometry->physical_bytes >= ADVANCED_FORMAT_BYTES;
	struct finding finding = { .code = FINDING_MISALIGNED_VOLUME,
				   .severity = is_costly ? SEVERITY_WARNING : SEVERITY_INFO,
				   .location = layer->location,
				   .fix_destroys_data = true };
	uint32_t sector_bytes = (layer->parent ? layer->parent : layer)->sector_bytes;
	/* Only a layer that is directly on the drive can compensate for the drive's own offset. */
	bool is_on_drive = !layer->parent || !layer->parent->parent;
	uint64_t advised_sector =
		(MIB + (is_on_drive ? geometry->aligned_offset_bytes : 0)) / sector_bytes;
	if (layer->type == LAYER_PARTITION) {
		finding.code = FINDING_MISALIGNED_PARTITION;
		SET_TEXT(finding.message,
			 "The partition is misaligned: it starts at sector %" PRIu64 ".",
			 layer->offset_bytes / sector_bytes);
		SET_TEXT(finding.fix,
			 "Back up, make the partition again starting at sector %" PRIu64
			 " (or a whole number of MiB past that), and restore.",
			 advised_sector);
	} else if (is_on_drive && geometry->aligned_offset_bytes) {
		finding.location = drive->root->location;
		SET_TEXT(
			finding.message,
			"The data is misaligned: the drive's first physical sector starts at byte %u.",
			geometry->aligned_offset_bytes);
		SET_TEXT(finding.fix,
			 "Back up, and move the data to a partition that starts at sector %" PRIu64
			 ".",
			 advised_sector);
	} else {
		/* The offset is a property of the device that holds the volume. */
		finding.location = layer->parent->location;
		SET_TEXT(finding.message,
			 "The %s is misaligned: its data starts at sector %" PRIu64
			 " of this device, %u bytes past a physical sector boundary.",
			 VOLUME_TEXTS[layer->type].name, layer->offset_bytes / sector_bytes,
			 misalignment_bytes);
		SET_TEXT(finding.fix, "Back up, %s, and restore.", VOLUME_TEXTS[layer->type].fix);
	}
	if (certainty == MISALIGNMENT_POSSIBLE)
		text_append(finding.message, sizeof(finding.message),
			    " The volume on it may compensate for that.");
	describe_cost(geometry, &finding);
	findings_add(findings, &finding);
}

/* Returns whether misaligned data passes through `layer`. parent_offset_bytes is the offset on the
 * drive of the parent's first byte, modulo any power of two. */
static enum misalignment check_layer(const struct audited_drive *drive, const struct layer *layer,
				     uint64_t parent_offset_bytes, struct finding_list *findings)
{
	if (layer->unknown_offset_reason)
		return MISALIGNMENT_POSSIBLE;
	uint64_t shift_bytes = layer->offset_bytes - layer->volume_offset_bytes;
	uint64_t offset_bytes = parent_offset_bytes + shift_bytes;
	bool is_empty = layer->holds_no_data || (!layer->parent && !layer->contents[0]);
	enum misalignment worst =
		layer->first_child || is_empty ? MISALIGNMENT_NONE : MISALIGNMENT_CERTAIN;
	for (const struct layer *child = layer->first_child; child; child = child->next_sibling) {
		enum misalignment result = check_layer(drive, child, offset_bytes, findings);
		if (result > worst)
			worst = result;
	}
	uint32_t misalignment_bytes =
		geometry_get_misalignment_bytes(&drive->geometry, offset_bytes);
	if (misalignment_bytes == 0 || worst == MISALIGNMENT_NONE)
		return MISALIGNMENT_NONE;
	bool is_lowest = layer->parent ? !layer->parent->parent : !layer->first_child;
	if (is_lowest || shift_bytes % geometry_get_alignment_bytes(&drive->geometry) != 0)
		report_layer(drive, layer, misalignment_bytes, worst, findings);
	return worst;
}

void check_alignment(const struct audited_drive *drive, struct finding_list *findings)
{
	/* Small sectors are believed only if they were measured or given. */
	if (drive->geometry.physical_bytes >= ADVANCED_FORMAT_BYTES ||
	    drive->geometry.source < SOURCE_PROBE)
		(void)check_layer(drive, drive->root, 0, findings);
}
