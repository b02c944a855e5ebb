/* udev's database has a line "E:NAME=value" for each property; its ata_id helper sets these. */
#include "identify/decode.h"
#include "util/text.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Copies the value of property `name` to `text`, and decodes \xNN escapes. Returns false if it is
 * missing or empty. */
static bool read_property(const char *properties, const char *name, char *text, size_t text_bytes)
{
	char key[64];
	text_format(key, sizeof(key), "\nE:%s=", name);
	const char *cursor = strstr(properties, key);
	if (!cursor)
		return false;
	unsigned char value[128];
	size_t length = 0;
	for (cursor += strlen(key); *cursor && *cursor != '\n' && length < sizeof(value);
	     length++) {
		if (text_starts_with(cursor, "\\x") && isxdigit((unsigned char)cursor[2]) &&
		    isxdigit((unsigned char)cursor[3])) {
			const char digits[] = { cursor[2], cursor[3], '\0' };
			value[length] = (unsigned char)strtoul(digits, nullptr, 16);
			cursor += 4;
		} else {
			value[length] = (unsigned char)*cursor++;
		}
	}
	text_copy_field(text, text_bytes, value, length);
	return text[0] != '\0';
}

bool decode_udev_ata(const char *properties, struct drive *drive)
{
	char value[sizeof(drive->model)];
	if (!read_property(properties, "ID_BUS", value, sizeof(value)) ||
	    strcmp(value, "ata") != 0 ||
	    !read_property(properties, "ID_MODEL_ENC", value, sizeof(value)))
		return false;
	text_format(drive->model, sizeof(drive->model), "%s", value);
	read_property(properties, "ID_REVISION", drive->firmware, sizeof(drive->firmware));
	read_property(properties, "ID_SERIAL_SHORT", drive->serial, sizeof(drive->serial));
	if (read_property(properties, "ID_ATA_ROTATION_RATE_RPM", value, sizeof(value))) {
		uint16_t rpm = (uint16_t)strtoul(value, nullptr, 10);
		drive->rotation_rpm = rpm == 0 ? 0 : decode_rotation_rpm(rpm);
	}
	return true;
}
