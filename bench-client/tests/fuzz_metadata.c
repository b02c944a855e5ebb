/* Fuzzes the decoders of on-disk metadata. Each is given every input, so that no libblkid checksum
 * has to match. Names must be printable, and volumes must lie inside the device. */
#include "core/timings.h"
#include "metadata/decoders.h"
#include "metadata/lvm_text.h"
#include "tests/support/image_file.h"
#include "util/text.h"
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

constexpr uint64_t DEVICE_BYTES = 64 * MIB;

static void require(bool condition)
{
	if (!condition)
		abort();
}

static void require_printable(const char *text)
{
	for (; *text; text++)
		require(*text >= ' ' && *text <= '~');
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static int (*const DECODERS[])(const struct metadata_range *, struct metadata *) = {
		read_md_volumes, read_lvm_volumes, read_luks_volumes, read_bcache_volumes
	};
	const struct metadata_range range = make_image_range(data, size, DEVICE_BYTES);
	for (size_t i = 0; i < ARRAY_LENGTH(DECODERS); i++) {
		struct metadata metadata = {};
		(void)DECODERS[i](&range, &metadata);
		for (size_t j = 0; j < metadata.volume_count; j++) {
			const struct inner_volume *volume = &metadata.volumes[j];
			require_printable(volume->name);
			require(volume->offset_bytes < DEVICE_BYTES);
			require(volume->length_bytes <= DEVICE_BYTES - volume->offset_bytes);
		}
		free(metadata.volumes);
	}
	struct zfs_label label;
	if (metadata_read_zfs_label(&range, &label) == 0) {
		require_printable(label.pool_name);
		require_printable(label.vdev_name);
		require(label.ashift == 0 || (label.ashift >= 9 && label.ashift <= 16));
	}
	char *text = strndup((const char *)data, size);
	require(text);
	json_decref(lvm_parse_text(text));
	free(text);
	return 0;
}
