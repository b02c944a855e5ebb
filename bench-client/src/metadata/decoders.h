/* decoders.h: the on-disk formats whose offsets libblkid does not give. Each read function adds the
 * volumes of the range to *metadata, and returns as metadata_read() does. */
#pragma once
#include "metadata/metadata.h"

/* The unit of offsets in md, LVM, LUKS1 and bcache metadata, on any drive. */
constexpr uint64_t METADATA_SECTOR_BYTES = 512;

[[nodiscard]] int read_md_volumes(const struct metadata_range *range, struct metadata *metadata);
[[nodiscard]] int read_lvm_volumes(const struct metadata_range *range, struct metadata *metadata);
[[nodiscard]] int read_luks_volumes(const struct metadata_range *range, struct metadata *metadata);
[[nodiscard]] int read_bcache_volumes(const struct metadata_range *range,
				      struct metadata *metadata);

/* metadata_read_zfs_label() for one of the labels at the start of the range. */
[[nodiscard]] int read_zfs_label_at(const struct metadata_range *range, uint64_t label_index,
				    struct zfs_label *label);

/* Returns 0, -EBADMSG if the bytes are not all inside the range, or -EIO. */
[[nodiscard]] int read_range_bytes(const struct metadata_range *range, uint64_t offset_bytes,
				   void *data, size_t data_bytes);

/* Subtracts text_bytes from *range->remaining_text_bytes. Returns 0, or -E2BIG if it is larger. */
[[nodiscard]] int reserve_text_bytes(const struct metadata_range *range, uint64_t text_bytes);

static inline uint64_t decode_little_endian(const uint8_t *field, size_t field_bytes)
{
	uint64_t value = 0;
	while (field_bytes-- > 0)
		value = value << 8 | field[field_bytes];
	return value;
}

static inline uint64_t decode_big_endian(const uint8_t *field, size_t field_bytes)
{
	uint64_t value = 0;
	for (size_t i = 0; i < field_bytes; i++)
		value = value << 8 | field[i];
	return value;
}

/* Saturates, so that an overflowing offset lies outside every range. */
static inline uint64_t convert_sectors_to_bytes(uint64_t sector_count)
{
	return sector_count > UINT64_MAX / METADATA_SECTOR_BYTES
		       ? UINT64_MAX
		       : sector_count * METADATA_SECTOR_BYTES;
}
