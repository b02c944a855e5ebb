#include "audit/geometry.h"
#include "core/arithmetic.h"

constexpr uint32_t MAX_PLAUSIBLE_SECTOR_BYTES = 16 * KIB;
constexpr unsigned MIN_ADVISED_ASHIFT = 12;
/* A larger ashift permanently wastes pool space, so one measurement does not justify it. */
constexpr unsigned MAX_ADVISED_ASHIFT = 13;

uint32_t filter_plausible_size(uint64_t sector_bytes)
{
	return sector_bytes <= MAX_PLAUSIBLE_SECTOR_BYTES && is_usable_sector_size(sector_bytes)
		       ? (uint32_t)sector_bytes
		       : 0;
}

struct sector_geometry geometry_from_drive(const struct drive *drive)
{
	const struct drive_kernel_view *kernel = &drive->kernel;
	uint32_t physical_bytes = filter_plausible_size(drive->physical_sector_bytes);
	/* The kernel derives a size for NVMe. Behind a bridge, its 512 may be only a default. */
	if (!drive->bridge.present || (!physical_bytes && kernel->physical_sector_bytes > 512))
		physical_bytes = max_i64(physical_bytes,
					 filter_plausible_size(kernel->physical_sector_bytes));
	return (struct sector_geometry){
		.source = physical_bytes ? SOURCE_REPORTED : SOURCE_UNKNOWN,
		.physical_bytes = max_i64(max_i64(physical_bytes, 512),
					  filter_plausible_size(drive->logical_sector_bytes)),
		.aligned_offset_bytes = drive->alignment_offset_bytes == DRIVE_UNKNOWN
						? kernel->alignment_offset_bytes
						: (uint32_t)drive->alignment_offset_bytes,
	};
}

static bool has_tried_advanced_format(const struct verdict *verdict)
{
	return verdict->size_count > 0 &&
	       verdict->sizes_tried[verdict->size_count - 1] >= ADVANCED_FORMAT_BYTES;
}

struct sector_geometry geometry_from_evidence(const struct drive *drive,
					      const struct catalogue_entry *catalogue,
					      const struct verdict *verdict)
{
	struct sector_geometry geometry = geometry_from_drive(drive);
	uint32_t catalogue_bytes = filter_plausible_size(catalogue->physical_sector_bytes);
	/* Nothing lowers the size: no drive reports larger sectors than it has. */
	if (verdict->outcome == OUTCOME_PENALTY) {
		geometry.source = SOURCE_PROBE;
		geometry.physical_bytes = max_i64(geometry.physical_bytes, verdict->unit_bytes);
		geometry.aligned_offset_bytes = verdict->aligned_offset_bytes;
		geometry.slowdown = verdict->slowdown;
	} else if (verdict->outcome == OUTCOME_NO_PENALTY && has_tried_advanced_format(verdict)) {
		if (geometry.physical_bytes < ADVANCED_FORMAT_BYTES)
			geometry.source = SOURCE_PROBE;
	} else if (catalogue_bytes > geometry.physical_bytes) {
		geometry.source = SOURCE_CATALOGUE;
		geometry.physical_bytes = catalogue_bytes;
	}
	return geometry;
}

uint32_t geometry_get_alignment_bytes(const struct sector_geometry *geometry)
{
	return max_i64(geometry->physical_bytes, ADVANCED_FORMAT_BYTES);
}

uint32_t geometry_get_misalignment_bytes(const struct sector_geometry *geometry,
					 uint64_t offset_bytes)
{
	return (offset_bytes - geometry->aligned_offset_bytes) %
	       geometry_get_alignment_bytes(geometry);
}

unsigned geometry_get_advised_ashift(const struct sector_geometry *geometry,
				     uint32_t logical_sector_bytes)
{
	unsigned ashift = MIN_ADVISED_ASHIFT;
	while ((ashift < MAX_ADVISED_ASHIFT && 1U << ashift < geometry->physical_bytes) ||
	       1ULL << ashift < logical_sector_bytes)
		ashift++;
	return ashift;
}
