/* The name-value list in a ZFS vdev label, which is XDR-encoded: big-endian, padded to 4 bytes.
 * A list is a version, flags and pairs. A pair is its encoded and decoded sizes, its name, a type,
 * an element count and its value. */
#include "core/timings.h"
#include "metadata/decoders.h"
#include "util/text.h"
#include <errno.h>
#include <inttypes.h>
#include <string.h>

constexpr uint64_t LABEL_BYTES = 256 * KIB;
constexpr uint64_t NVLIST_OFFSET_BYTES = 16 * KIB;
/* Enough for about 60 disks in a vdev. Every other pair that is used precedes their list. */
constexpr size_t NVLIST_PREFIX_BYTES = 32 * KIB;
constexpr size_t LIST_HEADER_BYTES = 8;
constexpr uint8_t ENCODING_XDR = 1;
constexpr uint64_t MIN_ASHIFT = 9;
constexpr uint64_t MAX_ASHIFT = 16;

enum value_type : uint32_t {
	TYPE_UINT64 = 8,
	TYPE_STRING = 9,
	TYPE_NVLIST = 19,
	TYPE_NVLIST_ARRAY = 20,
};

enum pool_state : uint64_t {
	STATE_ACTIVE = 0,
	STATE_DESTROYED = 2,
};

struct span {
	const uint8_t *data;
	size_t length;
};

/* Removes up to `length` bytes from the start of *span, and returns them. */
static struct span take_bytes(struct span *span, uint64_t length)
{
	struct span prefix = { span->data, length < span->length ? length : span->length };
	span->data += prefix.length;
	span->length -= prefix.length;
	return prefix;
}

/* Returns 0 if *span is too short. */
static uint64_t take_integer(struct span *span, size_t field_bytes)
{
	struct span field = take_bytes(span, field_bytes);
	return field.length == field_bytes ? decode_big_endian(field.data, field_bytes) : 0;
}

static struct span take_string(struct span *span)
{
	uint64_t length = take_integer(span, 4);
	struct span text = take_bytes(span, length);
	take_bytes(span, -length % 4);
	return text;
}

/* Removes a list's next pair, and returns it without its sizes. After the last pair, removes the
 * list's terminator and returns an empty span. */
static struct span take_pair(struct span *list)
{
	uint64_t pair_bytes = take_integer(list, 4);
	take_bytes(list, 4);
	return take_bytes(list, pair_bytes > 8 ? pair_bytes - 8 : 0);
}

/* Returns the value of the pair `name`, which is empty if there is no such pair. */
static struct span find_value(struct span list, const char *name, enum value_type type)
{
	take_bytes(&list, LIST_HEADER_BYTES);
	for (struct span pair; (pair = take_pair(&list)).length > 0;) {
		struct span pair_name = take_string(&pair);
		if (take_integer(&pair, 4) == type && take_integer(&pair, 4) > 0 &&
		    pair_name.length == strlen(name) &&
		    memcmp(pair_name.data, name, pair_name.length) == 0)
			return pair;
	}
	return take_bytes(&list, 0);
}

static uint64_t get_integer(struct span list, const char *name)
{
	struct span value = find_value(list, name, TYPE_UINT64);
	return take_integer(&value, 8);
}

static void copy_string(struct span list, const char *name, char *text, size_t text_bytes)
{
	struct span value = find_value(list, name, TYPE_STRING);
	struct span string = take_string(&value);
	text_copy_field(text, text_bytes, string.data, string.length);
}

/* Returns the sum, modulo 2^64, of the GUIDs of the disks in `vdev`. */
static uint64_t sum_leaf_guids(struct span vdev)
{
	struct span children = find_value(vdev, "children", TYPE_NVLIST_ARRAY);
	uint64_t sum = children.length > 0 ? 0 : get_integer(vdev, "guid");
	while (children.length > 0) {
		struct span child = children;
		take_bytes(&children, LIST_HEADER_BYTES);
		while (take_pair(&children).length > 0)
			continue;
		sum += sum_leaf_guids(child);
	}
	return sum;
}

static bool decode_label(struct span list, struct zfs_label *label)
{
	if (take_bytes(&list, 4).data[0] != ENCODING_XDR ||
	    find_value(list, "state", TYPE_UINT64).length == 0)
		return false;
	uint64_t state = get_integer(list, "state");
	bool is_detached =
		find_value(list, "txg", TYPE_UINT64).length > 0 && get_integer(list, "txg") == 0;
	*label = (struct zfs_label){ .is_active = state == STATE_ACTIVE,
				     .is_stale = state == STATE_DESTROYED || is_detached,
				     .guid = get_integer(list, "guid"),
				     .vdev_guid = get_integer(list, "top_guid"),
				     .pool_guid = get_integer(list, "pool_guid"),
				     .vdev_count = get_integer(list, "vdev_children") };
	copy_string(list, "name", label->pool_name, sizeof(label->pool_name));

	struct span vdev = find_value(list, "vdev_tree", TYPE_NVLIST);
	label->leaf_guid_sum = sum_leaf_guids(vdev);
	uint64_t ashift = get_integer(vdev, "ashift");
	label->ashift = ashift >= MIN_ASHIFT && ashift <= MAX_ASHIFT ? (uint8_t)ashift : 0;
	char *name = label->vdev_name;
	copy_string(vdev, "type", name, sizeof(label->vdev_name));
	uint64_t parity_count = get_integer(vdev, "nparity");
	if (parity_count)
		text_append(name, sizeof(label->vdev_name), "%" PRIu64, parity_count);
	text_append(name, sizeof(label->vdev_name), "-%" PRIu64, get_integer(vdev, "id"));
	return true;
}

int read_zfs_label_at(const struct metadata_range *range, uint64_t label_index,
		      struct zfs_label *label)
{
	uint8_t data[NVLIST_PREFIX_BYTES];
	int code = read_range_bytes(range, label_index * LABEL_BYTES + NVLIST_OFFSET_BYTES, data,
				    sizeof(data));
	if (code)
		return code == -EBADMSG ? -ENOENT : code;
	return decode_label((struct span){ data, sizeof(data) }, label) ? 0 : -ENOENT;
}

int metadata_read_zfs_label(const struct metadata_range *range, struct zfs_label *label)
{
	int code = read_zfs_label_at(range, 0, label);
	return code == -ENOENT ? read_zfs_label_at(range, 1, label) : code;
}

static bool has_earlier_label(const struct zfs_label *labels, size_t index, bool matches_vdev)
{
	for (size_t i = 0; i < index; i++)
		if (matches_vdev ? labels[i].vdev_guid == labels[index].vdev_guid
				 : labels[i].guid == labels[index].guid)
			return true;
	return false;
}

bool zfs_labels_cover_pool(const struct zfs_label *labels, size_t count)
{
	/* GUIDs are random, so equal sums mean equal sets, as ZFS itself assumes on import. */
	uint64_t expected_sum = 0, actual_sum = 0, vdev_count = 0;
	for (size_t i = 0; i < count; i++) {
		if (!has_earlier_label(labels, i, false))
			actual_sum += labels[i].guid;
		if (!has_earlier_label(labels, i, true)) {
			expected_sum += labels[i].leaf_guid_sum;
			vdev_count++;
		}
	}
	for (size_t i = 0; i < count; i++)
		if (labels[i].vdev_count != vdev_count || labels[i].pool_guid != labels->pool_guid)
			return false;
	return count > 0 && actual_sum == expected_sum;
}
