#include "tests/support/image_file.h"
#include "os/posix/handle.h"
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct metadata_range make_image_range(const void *data, size_t data_bytes, uint64_t length_bytes)
{
	static struct os_handle file = { -1 };
	if (file.fd < 0)
		file.fd = memfd_create("image", MFD_CLOEXEC);
	if (ftruncate(file.fd, 0) != 0 || ftruncate(file.fd, (off_t)length_bytes) != 0 ||
	    pwrite(file.fd, data, data_bytes, 0) != (ssize_t)data_bytes)
		abort();
	return (struct metadata_range){ .device = &file, .length_bytes = length_bytes };
}
