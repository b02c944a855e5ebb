/* An LVM physical volume; see lib/format_text/layout.h in LVM's source. Its label lists data areas
 * and then metadata areas. A metadata area is a ring buffer of descriptions of the volume group. */
#include "core/timings.h"
#include "metadata/decoders.h"
#include "metadata/lvm_text.h"
#include "util/text.h"
#include <errno.h>
#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>

enum : size_t {
	LABEL_SECTOR_COUNT = 4, /* the label is in one of the first four sectors */
	LABEL_OFFSET_UUID = 32,
	LABEL_OFFSET_AREAS = 72,
	UUID_LENGTH = 32,
	AREA_ENTRY_BYTES = 16,
	HEADER_OFFSET_AREA_SIZE = 32,
	HEADER_OFFSET_TEXT_START = 40,
	HEADER_OFFSET_TEXT_SIZE = 48,
	HEADER_OFFSET_TEXT_FLAGS = 60,
};

constexpr uint64_t TEXT_FLAG_IGNORED = 1;
constexpr uint64_t MAX_TEXT_BYTES = 16 * MIB;

struct physical_volume {
	char uuid[UUID_LENGTH + 1];
	uint64_t data_offset_bytes;
	uint64_t metadata_offset_bytes; /* 0 if it has no copy of the metadata */
	/* From the text: */
	const char *name;
	const char *group_name;
	uint64_t extent_bytes;
};

static int read_label(const struct metadata_range *range, struct physical_volume *physical)
{
	for (size_t i = 0; i < LABEL_SECTOR_COUNT; i++) {
		uint8_t data[METADATA_SECTOR_BYTES];
		int code = read_range_bytes(range, i * sizeof(data), data, sizeof(data));
		if (code)
			return code;
		if (memcmp(data, "LABELONE", 8) != 0)
			continue;
		memcpy(physical->uuid, data + LABEL_OFFSET_UUID, UUID_LENGTH);
		/* There is one data area, and a zero entry ends that list. */
		const uint8_t *areas = data + LABEL_OFFSET_AREAS;
		physical->data_offset_bytes = decode_little_endian(areas, 8);
		physical->metadata_offset_bytes =
			decode_little_endian(areas + 2 * AREA_ENTRY_BYTES, 8);
		return 0;
	}
	return -EBADMSG;
}

/* Leaves *text at nullptr if the area holds no current description. The caller frees *text. */
static int read_text(const struct metadata_range *range, uint64_t area_offset_bytes, char **text)
{
	uint8_t header[METADATA_SECTOR_BYTES];
	int code = read_range_bytes(range, area_offset_bytes, header, sizeof(header));
	if (code)
		return code;
	uint64_t area_bytes = decode_little_endian(header + HEADER_OFFSET_AREA_SIZE, 8);
	uint64_t start_bytes = decode_little_endian(header + HEADER_OFFSET_TEXT_START, 8);
	uint64_t text_bytes = decode_little_endian(header + HEADER_OFFSET_TEXT_SIZE, 8);
	if (text_bytes == 0 ||
	    decode_little_endian(header + HEADER_OFFSET_TEXT_FLAGS, 4) & TEXT_FLAG_IGNORED)
		return 0;
	if (start_bytes >= area_bytes || text_bytes > MAX_TEXT_BYTES)
		return -EBADMSG;
	code = reserve_text_bytes(range, text_bytes);
	if (code)
		return code;
	*text = calloc(text_bytes + 1, 1);
	if (!*text)
		return -ENOMEM;
	uint64_t first_bytes =
		text_bytes < area_bytes - start_bytes ? text_bytes : area_bytes - start_bytes;
	code = read_range_bytes(range, area_offset_bytes + start_bytes, *text, first_bytes);
	return code ? code
		    : read_range_bytes(range, area_offset_bytes + sizeof(header),
				       *text + first_bytes, text_bytes - first_bytes);
}

static uint64_t get_integer(const json_t *section, const char *key)
{
	return (uint64_t)json_integer_value(json_object_get(section, key));
}

/* Returns whether the string `id`, without its hyphens, equals `uuid`. */
static bool matches_uuid(const json_t *id, const char *uuid)
{
	for (const char *digit = json_string_value(id); digit && *digit; digit++)
		if (*digit != '-' && *digit != *uuid++)
			return false;
	return *uuid == '\0';
}

/* Appends `part` as device-mapper names spell it, with each hyphen doubled. */
static void append_name_part(char name[static METADATA_NAME_BYTES], const char *part)
{
	char printable[METADATA_NAME_BYTES];
	text_copy_field(printable, sizeof(printable), part, strnlen(part, sizeof(printable)));
	for (const char *character = printable; *character; character++)
		text_append(name, METADATA_NAME_BYTES, *character == '-' ? "%c-" : "%c",
			    *character);
}

/* The parts of RAID volumes and thin pools are volumes without the status VISIBLE. Their contents
 * are not a filesystem of their own. */
static bool is_visible(const json_t *logical)
{
	const json_t *status = json_object_get(logical, "status");
	for (size_t i = 0; i < json_array_size(status); i++) {
		const char *flag = json_string_value(json_array_get(status, i));
		if (flag && strcmp(flag, "VISIBLE") == 0)
			return true;
	}
	return false;
}

/* Adds the stripes of `segment` that are on `physical`. "stripes" lists names and extents. */
static int add_segment(const struct metadata_range *range, const struct physical_volume *physical,
		       const json_t *segment, struct inner_volume volume, struct metadata *metadata)
{
	const json_t *stripes = json_object_get(segment, "stripes");
	size_t stripe_count = json_array_size(stripes) / 2;
	uint64_t start_extent = get_integer(segment, "start_extent");
	if (start_extent != 0)
		volume.data = DATA_CONTINUED;
	else if (stripe_count > 1)
		volume.data = DATA_STRIPED;
	for (size_t i = 0; i < stripe_count; i++) {
		const char *name = json_string_value(json_array_get(stripes, 2 * i));
		if (!name || strcmp(name, physical->name) != 0)
			continue;
		uint64_t extent = (uint64_t)json_integer_value(json_array_get(stripes, 2 * i + 1));
		uint64_t extent_count = get_integer(segment, "extent_count") / stripe_count;
		if (ckd_mul(&volume.offset_bytes, extent, physical->extent_bytes) ||
		    ckd_add(&volume.offset_bytes, volume.offset_bytes,
			    physical->data_offset_bytes) ||
		    ckd_mul(&volume.length_bytes, extent_count, physical->extent_bytes) ||
		    ckd_mul(&volume.volume_offset_bytes, start_extent, physical->extent_bytes))
			return -EBADMSG;
		return metadata_add_volume(metadata, range, volume);
	}
	return 0;
}

static int add_logical_volumes(const struct metadata_range *range,
			       const struct physical_volume *physical, json_t *logical_volumes,
			       struct metadata *metadata)
{
	const char *name, *key;
	json_t *logical, *segment;
	char group_name[METADATA_NAME_BYTES] = "";
	append_name_part(group_name, physical->group_name);
	json_object_foreach(logical_volumes, name, logical)
	{
		struct inner_volume volume = { .type = LAYER_LVM,
					       .data = is_visible(logical) ? DATA_READABLE
									   : DATA_STRIPED };
		text_format(volume.name, sizeof(volume.name), "%s-", group_name);
		append_name_part(volume.name, name);
		json_object_foreach(logical, key, segment)
		{
			int code = add_segment(range, physical, segment, volume, metadata);
			if (code)
				return code;
		}
	}
	return 0;
}

/* The volume group is the first section of the text. */
static int add_group_volumes(const struct metadata_range *range, struct physical_volume physical,
			     json_t *root, struct metadata *metadata)
{
	void *first_member = json_object_iter(root);
	const json_t *group = json_object_iter_value(first_member);
	physical.group_name = json_object_iter_key(first_member);
	physical.extent_bytes = convert_sectors_to_bytes(get_integer(group, "extent_size"));
	json_t *section;
	json_object_foreach(json_object_get(group, "physical_volumes"), physical.name, section)
	{
		if (matches_uuid(json_object_get(section, "id"), physical.uuid))
			return add_logical_volumes(range, &physical,
						   json_object_get(group, "logical_volumes"),
						   metadata);
	}
	return -EBADMSG;
}

int read_lvm_volumes(const struct metadata_range *range, struct metadata *metadata)
{
	struct physical_volume physical = {};
	char *text = nullptr;
	int code = read_label(range, &physical);
	if (!code && physical.metadata_offset_bytes)
		code = read_text(range, physical.metadata_offset_bytes, &text);
	if (!code && text) {
		json_t *root = lvm_parse_text(text);
		code = add_group_volumes(range, physical, root, metadata);
		json_decref(root);
	}
	free(text);
	if (code || metadata->volume_count)
		return code;
	/* Without a volume, the data offset is still checked: every later volume inherits it. */
	const struct inner_volume extents = { .type = LAYER_LVM,
					      .data = DATA_CONTINUED,
					      .name = "extents",
					      .offset_bytes = physical.data_offset_bytes,
					      .length_bytes = UINT64_MAX };
	return metadata_add_volume(metadata, range, extents);
}
