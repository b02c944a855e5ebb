#include "topology/signatures.h"
#include "core/timings.h"
#include "metadata/metadata.h"
#include "topology/backend.h"
#include "util/text.h"
#include <errno.h>
#include <string.h>

struct signature *signatures_add(struct signature_list *list, const char *name, const char *type,
				 const char *label)
{
	for (size_t i = 0; i < list->count; i++)
		if (strcmp(list->items[i].name, name) == 0 &&
		    strcmp(list->items[i].type, type) == 0)
			return &list->items[i];
	if (list->count == MAX_SIGNATURES)
		return nullptr;
	struct signature *signature = &list->items[list->count++];
	*signature = (struct signature){};
	text_format(signature->name, sizeof(signature->name), "%s", name);
	text_copy_field(signature->type, sizeof(signature->type), type, strlen(type));
	text_copy_field(signature->label, sizeof(signature->label), label, strlen(label));
	return signature;
}

bool signature_is_member(const struct signature *signature)
{
	return signature->is_component || strstr(signature->type, "_member");
}

bool signature_is_shared(const struct signature *signature)
{
	return text_is_one_of(signature->type,
			      "gfs gfs2 ocfs ocfs2 oracleasm VMFS VMFS_volume_member");
}

bool signature_is_partition_table(const struct signature *signature)
{
	return text_is_one_of(signature->type, "gpt PMBR dos mac sun sgi bsd aix atari ultrix");
}

/* libblkid recognises bcachefs only from version 2.39, and does not count its devices. */
static int scan_bcachefs(const struct signature_range *range, struct signature_list *list)
{
	static const char MAGIC[] =
		"\xc6\x85\x73\xf6\x66\xce\x90\xa9\xd9\x6a\x60\xcf\x80\x3d\xf7\xef";
	constexpr uint64_t SUPERBLOCK_OFFSET_BYTES = 4 * KIB;
	constexpr size_t MAGIC_INDEX = 24;
	constexpr size_t DEVICE_COUNT_INDEX = 123;
	uint8_t superblock[4 * KIB];
	if (os_read_at(range->drive, superblock, sizeof(superblock),
		       range->start_bytes + SUPERBLOCK_OFFSET_BYTES) != (int64_t)sizeof(superblock))
		return -EIO;
	if (memcmp(superblock + MAGIC_INDEX, MAGIC, sizeof(MAGIC) - 1) != 0)
		return 0;
	struct signature *signature = signatures_add(list, range->name, "bcachefs", "");
	if (!signature)
		return -E2BIG;
	signature->is_component = superblock[DEVICE_COUNT_INDEX] != 1;
	return 0;
}

static int scan_zfs_label(const struct signature_range *range, struct signature_list *list)
{
	const struct metadata_range label_range = { .device = range->drive,
						    .start_bytes = range->start_bytes,
						    .length_bytes = range->length_bytes };
	struct zfs_label label;
	int code = metadata_read_zfs_label(&label_range, &label);
	if (code)
		return code == -ENOENT ? 0 : code;
	struct signature *member = signatures_add(list, range->name, "zfs_member", label.pool_name);
	if (!member)
		return -E2BIG;
	member->is_active_pool = label.is_active;
	return 0;
}

int signatures_scan(const struct signature_range *range, struct signature_list *list)
{
	int code = os_scan_signatures(range, list);
	if (code || range->length_bytes < MIB)
		return code;
	code = scan_bcachefs(range, list);
	return code ? code : scan_zfs_label(range, list);
}
