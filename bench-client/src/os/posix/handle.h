/* handle.h: the descriptor inside a struct os_handle, for code under src/os. */
#pragma once
#include "os/block.h"

struct os_handle {
	int fd;
};

/* Takes ownership of `fd`. Returns 0 or -ENOMEM; a negative `fd` is returned as an error. */
[[nodiscard]] int wrap_descriptor(int fd, struct os_handle **handle);

/* os_open_device() with open() flags; each system implements it. Returns a descriptor or a negative
 * errno. */
[[nodiscard]] int open_device_node(const char *name, int flags);

/* Returns the file type in a st_mode. */
[[nodiscard]] enum os_file_type get_file_type(unsigned mode);
