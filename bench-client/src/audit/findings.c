#include "audit/findings.h"
#include "util/array.h"
#include <string.h>

static const char *const CODE_NAMES[] = {
	[FINDING_UNSUPPORTED_SECTOR_SIZE] = "unsupported_sector_size",
	[FINDING_FIRMWARE_ADVISORY] = "firmware_advisory",
	[FINDING_HOST_MANAGED] = "host_managed",
	[FINDING_SHINGLED] = "shingled",
	[FINDING_PROBABLY_SHINGLED] = "probably_shingled",
	[FINDING_BRIDGE_SECTOR_SIZE] = "bridge_sector_size",
	[FINDING_LINK_SPEED_LIMITED] = "link_speed_limited",
	[FINDING_LBA_FORMAT_AVAILABLE] = "lba_format_available",
	[FINDING_MISREPORTED_SECTOR_SIZE] = "misreported_sector_size",
	[FINDING_MISALIGNED_PARTITION] = "misaligned_partition",
	[FINDING_MISALIGNED_VOLUME] = "misaligned_volume",
	[FINDING_ENCRYPTION_SECTOR_TOO_SMALL] = "encryption_sector_too_small",
	[FINDING_BLOCK_SIZE_TOO_SMALL] = "block_size_too_small",
	[FINDING_ASHIFT_TOO_SMALL] = "ashift_too_small",
	[FINDING_UNCHECKED] = "unchecked",
};

const char *finding_get_code_name(enum finding_code code)
{
	return CODE_NAMES[code];
}

bool location_equals(const struct location *left, const struct location *right)
{
	return strcmp(left->device, right->device) == 0 &&
	       strcmp(left->inactive_path, right->inactive_path) == 0;
}

void findings_add(struct finding_list *list, const struct finding *finding)
{
	for (size_t i = 0; i < list->count; i++) {
		struct finding *existing = &list->items[i];
		if (existing->code != finding->code ||
		    !location_equals(&existing->location, &finding->location) ||
		    (finding->code == FINDING_UNCHECKED &&
		     strcmp(existing->message, finding->message) != 0))
			continue;
		if (finding->severity > existing->severity)
			*existing = *finding;
		return;
	}
	struct finding *items = array_grow(list->items, list->count, sizeof(*items));
	if (!items) {
		list->is_incomplete = true;
		return;
	}
	items[list->count++] = *finding;
	list->items = items;
}

bool findings_include(const struct finding_list *list, unsigned codes)
{
	for (size_t i = 0; i < list->count; i++)
		if (codes >> list->items[i].code & 1)
			return true;
	return false;
}

static int compare_findings(const void *left_item, const void *right_item)
{
	const struct finding *left = left_item, *right = right_item;
	if (left->severity != right->severity)
		return right->severity - left->severity;
	if (left->code != right->code)
		return left->code - right->code;
	int order = strverscmp(left->location.device, right->location.device);
	return order ? order
		     : strverscmp(left->location.inactive_path, right->location.inactive_path);
}

void findings_sort(struct finding_list *list)
{
	if (list->count)
		qsort(list->items, list->count, sizeof(*list->items), compare_findings);
}
