/* known_drives.h: the built-in table of models that need a warning, from the server's seed data. */
#pragma once
#include <stdint.h>

enum recording : uint8_t {
	RECORDING_UNKNOWN,
	RECORDING_CONVENTIONAL,
	RECORDING_SHINGLED,
	RECORDING_HOST_MANAGED,
};

/* What the catalogue knows that a drive does not report. */
struct catalogue_entry {
	uint32_t physical_sector_bytes; /* 0 if unknown */
	enum recording recording;
	char advisory[512]; /* whole sentences, or empty */
};

/* Merges the rows that match. A row matches if its model occurs in `model` with no letter or digit
 * next to it, and its firmware, if it has one, equals `firmware`. Case is ignored, and so are
 * underscores and repeated spaces in `model`. */
[[nodiscard]] struct catalogue_entry find_known_drive(const char *model, const char *firmware);
