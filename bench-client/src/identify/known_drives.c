#include "identify/known_drives.h"
#include "util/text.h"
#include <ctype.h>
#include <string.h>

static const struct known_drive {
	const char *model;    /* in upper case */
	const char *firmware; /* nullptr for every version */
	enum : uint8_t {
		KNOWN_DRIVE_CONVENTIONAL = RECORDING_CONVENTIONAL,
		KNOWN_DRIVE_SHINGLED = RECORDING_SHINGLED,
		KNOWN_DRIVE_HOST_MANAGED = RECORDING_HOST_MANAGED,
		KNOWN_DRIVE_MISREPORTS = RECORDING_HOST_MANAGED + 1,
		KNOWN_DRIVE_FIRMWARE_ADVISORY = RECORDING_HOST_MANAGED + 2,
	} issue;
	uint32_t physical_sector_bytes; /* for KNOWN_DRIVE_MISREPORTS */
	const char *summary;		/* for KNOWN_DRIVE_FIRMWARE_ADVISORY */
} KNOWN_DRIVES[] = {
#include "identify/known_drives.inc"
};

static void normalize_model(const char *model, char *text, size_t text_bytes)
{
	size_t length = 0;
	for (; *model && length + 1 < text_bytes; model++) {
		char character = *model == '_' ? ' ' : (char)toupper((unsigned char)*model);
		if (character != ' ' || (length > 0 && text[length - 1] != ' '))
			text[length++] = character;
	}
	text[length] = '\0';
}

static bool contains_word(const char *text, const char *word)
{
	for (const char *match = text; (match = strstr(match, word)); match++)
		if ((match == text || !isalnum((unsigned char)match[-1])) &&
		    !isalnum((unsigned char)match[strlen(word)]))
			return true;
	return false;
}

struct catalogue_entry find_known_drive(const char *model, const char *firmware)
{
	char name[128];
	normalize_model(model, name, sizeof(name));
	struct catalogue_entry entry = {};
	for (size_t i = 0; i < ARRAY_LENGTH(KNOWN_DRIVES); i++) {
		const struct known_drive *row = &KNOWN_DRIVES[i];
		if (!contains_word(name, row->model) ||
		    (row->firmware && strcasecmp(row->firmware, firmware) != 0))
			continue;
		if (row->issue == KNOWN_DRIVE_MISREPORTS)
			entry.physical_sector_bytes = row->physical_sector_bytes;
		else if (row->issue == KNOWN_DRIVE_FIRMWARE_ADVISORY)
			text_append(entry.advisory, sizeof(entry.advisory), "%s%s",
				    entry.advisory[0] ? " " : "", row->summary);
		else
			entry.recording = (enum recording)row->issue;
	}
	return entry;
}
