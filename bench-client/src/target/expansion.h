/* expansion.h: replaces a pool, or a directory on one, with the drives that it is made of. */
#pragma once
#include "io/device.h"
#include "util/error.h"

/* Initialize with zeros. */
struct path_list {
	char **paths;
	size_t count;
};

/* Appends to *list the paths that `operand` stands for, except those that it already has. Under
 * DEVICE_READ, a pool's name, or a directory that cannot hold a useful scratch file, stands for the
 * device of each of its drives. Any other operand stands for itself, so that no device is written
 * unless it was named. Appends to *unread_paths the devices whose pool membership is unknown.
 * Returns 0, or a negative errno after setting *error. */
[[nodiscard]] int target_expand(const char *operand, enum device_access access,
				struct path_list *list, struct path_list *unread_paths,
				struct error *error);

void path_list_free(struct path_list *list);
