/* image_file.h: a temporary file that stands for a device. */
#pragma once
#include "metadata/metadata.h"

/* Returns a range over a copy of `data`, padded with zeros to length_bytes. Each call reuses one
 * anonymous file. */
[[nodiscard]] struct metadata_range make_image_range(const void *data, size_t data_bytes,
						     uint64_t length_bytes);
