/* filesystem.h: a directory's filesystem, and a scratch file in it. An int function returns 0 or a
 * negative errno. */
#pragma once
#include "os/block.h"

[[nodiscard]] int os_open_directory(const char *path, struct os_handle **directory);

/* Opens `path` only for os_get_mount_id(), which needs no read permission. */
[[nodiscard]] int os_open_path_only(const char *path, struct os_handle **handle);

/* Gets the `id` of the struct mount that contains `handle`. */
[[nodiscard]] int os_get_mount_id(struct os_handle *handle, uint64_t *mount_id);

/* Returns the block size of an ext4, or the sector size of an XFS or btrfs, or 0 if unknown. */
[[nodiscard]] uint32_t os_get_min_write_bytes(struct os_handle *directory, const char *type);

struct filesystem_space {
	uint64_t total_bytes;
	uint64_t available_bytes; /* to unprivileged users */
};

/* Fails if this process may not create files in `directory`. */
[[nodiscard]] int os_get_writable_space(struct os_handle *directory,
					struct filesystem_space *space);

/* Mount options and inode flags that apply to a new file in a directory. */
struct filesystem_settings {
	bool journals_data;
	bool omits_flushes;
	bool is_synchronous;
	bool is_encrypted;
	bool uses_realtime_device;
};

/* `device_name` is the block device that holds the filesystem. */
[[nodiscard]] struct filesystem_settings os_get_filesystem_settings(struct os_handle *directory,
								    const char *device_name);

/* Creates a file for direct I/O that can never be linked into a directory, so the kernel frees it
 * however the process exits. */
[[nodiscard]] int os_create_scratch_file(struct os_handle *directory, struct os_handle **file);

/* Allocates the first size_bytes of `file` without writing them. */
[[nodiscard]] int os_allocate_file(struct os_handle *file, uint64_t size_bytes);

/* Commits the data and metadata of `file` to the drive. */
[[nodiscard]] int os_sync_file(struct os_handle *file);

struct file_extent {
	uint64_t file_offset_bytes;
	uint64_t device_offset_bytes; /* on the filesystem's block device */
	uint64_t length_bytes;
	bool is_unwritten; /* allocated, but not yet written */
};

/* Lists the extents in the first size_bytes of `file`, in file order. Omits those that are shared,
 * encoded or otherwise not stored verbatim. The caller frees *extents, even on failure. */
[[nodiscard]] int os_list_file_extents(struct os_handle *file, uint64_t size_bytes,
				       struct file_extent **extents, size_t *extent_count);
