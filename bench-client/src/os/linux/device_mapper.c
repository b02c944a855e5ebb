/* The table formats are described in the kernel's Documentation/admin-guide/device-mapper. */
#include "core/timings.h"
#include "os/linux/sysfs.h"
#include "topology/backend.h"
#include "util/array.h"
#include "util/text.h"
#include <errno.h>
#include <fcntl.h>
#include <linux/dm-ioctl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

constexpr uint32_t RESPONSE_BYTES = 256 * KIB;

static const char *skip_parameter(const char *parameters)
{
	const char *space = strchr(parameters, ' ');
	return space ? space + 1 : "";
}

static struct segment parse_segment(const struct dm_target_spec *spec)
{
	struct segment segment = { .start_bytes = spec->sector_start * SYSFS_SECTOR_BYTES,
				   .length_bytes = spec->length * SYSFS_SECTOR_BYTES };
	text_copy_field(segment.type, sizeof(segment.type), spec->target_type, DM_MAX_TYPE_NAME);
	const char *parameters = (const char *)(spec + 1);
	if (strcmp(segment.type, "crypt") == 0)
		/* The cipher, key and IV offset precede "DEVICE SECTOR". */
		parameters = skip_parameter(skip_parameter(skip_parameter(parameters)));
	else if (strcmp(segment.type, "linear") != 0)
		return segment;
	segment.lower_device_number = sysfs_parse_device_number(parameters, 10);
	segment.lower_offset_bytes =
		strtoull(skip_parameter(parameters), nullptr, 10) * SYSFS_SECTOR_BYTES;
	return segment;
}

/* The parameters are "COUNT CHUNK_SIZE", and then "DEVICE SECTOR" for each stripe. */
static int parse_stripes(const struct dm_target_spec *spec, struct segment_table *table)
{
	const char *parameters = (const char *)(spec + 1);
	while (*(parameters = skip_parameter(skip_parameter(parameters)))) {
		struct stripe *stripes =
			array_grow(table->stripes, table->stripe_count, sizeof(*stripes));
		if (!stripes)
			return -ENOMEM;
		table->stripes = stripes;
		stripes[table->stripe_count++] = (struct stripe){
			spec->sector_start * SYSFS_SECTOR_BYTES,
			sysfs_parse_device_number(parameters, 10),
			strtoull(skip_parameter(parameters), nullptr, 10) * SYSFS_SECTOR_BYTES,
		};
	}
	return 0;
}

static int parse_table(const struct dm_ioctl *response, struct segment_table *table)
{
	if (response->flags & DM_BUFFER_FULL_FLAG)
		return -E2BIG;
	if (response->target_count == 0)
		return -ENODATA;
	table->segments = calloc(response->target_count, sizeof(*table->segments));
	if (!table->segments)
		return -ENOMEM;
	const char *data = (const char *)response + response->data_start;
	for (uint32_t offset = 0; table->count < response->target_count;) {
		const struct dm_target_spec *spec = (const void *)(data + offset);
		table->segments[table->count++] = parse_segment(spec);
		if (strcmp(spec->target_type, "striped") == 0 && parse_stripes(spec, table) != 0)
			return -ENOMEM;
		offset = spec->next;
	}
	return 0;
}

int os_read_segment_table(const struct topology_node *volume, struct segment_table *table)
{
	*table = (struct segment_table){};
	int control_fd = open("/dev/" DM_DIR "/" DM_CONTROL_NODE, O_RDONLY | O_CLOEXEC);
	if (control_fd < 0)
		return -errno;
	struct dm_ioctl *buffer = calloc(1, RESPONSE_BYTES);
	int code = -ENOMEM;
	if (buffer) {
		*buffer = (struct dm_ioctl){
			.version = { DM_VERSION_MAJOR },
			.data_size = RESPONSE_BYTES,
			.data_start = sizeof(*buffer),
			.flags = DM_STATUS_TABLE_FLAG | DM_SECURE_DATA_FLAG,
			.dev = volume->device_number,
		};
		code = ioctl(control_fd, DM_TABLE_STATUS, buffer) == 0 ? parse_table(buffer, table)
								       : -errno;
		/* An encrypted volume's table may contain its key. */
		explicit_bzero(buffer, RESPONSE_BYTES);
	}
	free(buffer);
	close(control_fd);
	return code;
}
