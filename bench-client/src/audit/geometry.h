/* geometry.h: the best known physical sector size of a drive. */
#pragma once
#include "core/verdict.h"
#include "identify/drive.h"
#include "identify/known_drives.h"

constexpr uint32_t ADVANCED_FORMAT_BYTES = 4096;

/* What this machine has measured on one drive. All zero if it has no result. */
struct probe_summary {
	struct verdict verdict; /* the latest conclusive one */
	char measured_at[40];
	uint64_t collapse_after_bytes; /* of a sustained test, or 0 */
};

/* In ascending order of precedence. */
enum geometry_source : uint8_t {
	SOURCE_UNKNOWN, /* physical_bytes is then the logical size */
	SOURCE_REPORTED,
	SOURCE_CATALOGUE,
	SOURCE_PROBE,
	SOURCE_OPTION,
};

struct sector_geometry {
	enum geometry_source source;
	uint32_t physical_bytes;
	uint32_t aligned_offset_bytes; /* of the first physical sector boundary */
	double slowdown;	       /* of misaligned writes if it was measured, else 0 */
};

/* Returns sector_bytes if it is a power of two of at most 16 KiB, else 0. */
[[nodiscard]] uint32_t filter_plausible_size(uint64_t sector_bytes);

/* Uses the drive's report alone. An implausible size is ignored. */
[[nodiscard]] struct sector_geometry geometry_from_drive(const struct drive *drive);

[[nodiscard]] struct sector_geometry geometry_from_evidence(const struct drive *drive,
							    const struct catalogue_entry *catalogue,
							    const struct verdict *verdict);

/* Returns the size to align to: at least 4096, because many drives misreport 512. */
[[nodiscard]] uint32_t geometry_get_alignment_bytes(const struct sector_geometry *geometry);

/* Returns how far offset_bytes on the drive lies past a boundary of that size. */
[[nodiscard]] uint32_t geometry_get_misalignment_bytes(const struct sector_geometry *geometry,
						       uint64_t offset_bytes);

/* Returns the ashift for a new pool. */
[[nodiscard]] unsigned geometry_get_advised_ashift(const struct sector_geometry *geometry,
						   uint32_t logical_sector_bytes);
