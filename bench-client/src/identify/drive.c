#include "identify/drive.h"
#include "util/array.h"
#include "util/text.h"
#include "util/units.h"
#include <errno.h>
#include <stdlib.h>

int drive_identify(const struct topology_node *disk, struct drive *drive)
{
	struct usage_snapshot usage = {};
	int code = disk->size_bytes ? os_identify_drive(disk, &usage, drive) : -ENXIO;
	usage_snapshot_free(&usage);
	return code;
}

int drive_list(struct drive **drives, size_t *count)
{
	struct topology topology;
	int code = topology_scan(&topology);
	if (code)
		return code;
	*drives = nullptr;
	*count = 0;
	struct usage_snapshot usage = {};
	for (size_t i = 0; i < topology.nodes.count; i++) {
		const struct topology_node *node = topology.nodes.items[i];
		if (!node->is_listed || node->size_bytes == 0)
			continue;
		struct drive *items = array_grow(*drives, *count, sizeof(*items));
		if (!items) {
			free(*drives);
			code = -ENOMEM;
			break;
		}
		*drives = items;
		/* Skip a drive that cannot be identified: it was just removed. */
		if (os_identify_drive(node, &usage, &items[*count]) == 0)
			++*count;
	}
	usage_snapshot_free(&usage);
	topology_free(&topology);
	return code;
}

void drive_describe(const struct drive *drive, char *text, size_t text_bytes)
{
	struct short_text capacity = format_capacity(drive->capacity_bytes);
	if (drive->model[0])
		text_format(text, text_bytes, "%s, %s", drive->model, capacity.text);
	else if (drive->bridge.present)
		text_format(text, text_bytes, "behind the USB bridge %s %s, %s",
			    drive->bridge.vendor, drive->bridge.product, capacity.text);
	else
		text_format(text, text_bytes, "%s, %s",
			    drive->virtual_device_type[0] ? drive->virtual_device_type
							  : "unknown model",
			    capacity.text);
}
