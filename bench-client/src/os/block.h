/* block.h: opening block devices, and I/O on them. `name` is always the kernel's name of a device,
 * such as "sda1". Unless noted, an int function returns 0 or a negative errno, and sets its outputs
 * only on success. */
#pragma once
#include "os/os.h"

constexpr size_t DEVICE_NAME_BYTES = 64;

/* Identifies a file independently of its path. */
struct file_id {
	enum os_file_type type;
	uint64_t device_number; /* of the device itself, or of a regular file's filesystem */
	uint64_t inode;		/* of a regular file, else 0 */
};

/* Follows symbolic links. Does not open the file. */
[[nodiscard]] int os_get_file_id(const char *path, struct file_id *id);

/* Gets the kernel's name of a drive or partition, even if `id` is an alias of it. -ENOTBLK if `id`
 * is another type of file, -ENODEV if the kernel has no such device. */
[[nodiscard]] int os_get_device_name(struct file_id id, char name[static DEVICE_NAME_BYTES]);

/* An open device, file or directory. */
struct os_handle;

enum open_mode : uint8_t {
	OPEN_READ,
	OPEN_READ_NONBLOCKING, /* succeeds even without a medium */
	OPEN_EXCLUSIVE,	       /* read-only; claims the device, or -EBUSY if it is claimed */
	OPEN_DIRECT_READ,
	OPEN_DIRECT_WRITE, /* reads too */
};

/* Opens /dev/NAME; -ENODEV if that is a different device. */
[[nodiscard]] int os_open_device(const char *name, enum open_mode mode, struct os_handle **handle);
void os_close_handle(struct os_handle *handle); /* accepts nullptr */

/* Each is one system call, and returns the number of bytes transferred or a negative errno. */
[[nodiscard]] int64_t os_read_at(struct os_handle *handle, void *data, size_t length_bytes,
				 uint64_t offset_bytes);
[[nodiscard]] int64_t os_write_at(struct os_handle *handle, const void *data, size_t length_bytes,
				  uint64_t offset_bytes);

/* Returns when the drive under this device or file has flushed its write cache. */
[[nodiscard]] int os_flush_drive(struct os_handle *handle);

/* Writes back other processes' dirty pages of this device, so that the I/O counters see them. */
[[nodiscard]] int os_write_back_page_cache(struct os_handle *handle);

enum lock_mode : uint8_t {
	LOCK_MODE_SHARED,
	LOCK_MODE_EXCLUSIVE,
};

/* Takes an advisory lock until `handle` is closed; -EAGAIN if another process's lock conflicts. */
[[nodiscard]] int os_try_lock(struct os_handle *handle, enum lock_mode mode);

/* Tells other processes that the drive is under test, until *marker is closed. Neither function
 * opens the drive or needs root. */
[[nodiscard]] int os_mark_drive_under_test(const char *name, struct os_handle **marker);
[[nodiscard]] bool os_is_drive_under_test(const char *name);

/* Returns a value that changes when the device is resized, removed or given another medium. */
[[nodiscard]] uint64_t os_get_medium_id(struct os_handle *handle);

enum power_state : uint8_t {
	POWER_UNKNOWN, /* the query needs root, or is not implemented */
	POWER_ACTIVE,  /* or the device has nothing to spin up */
	POWER_STANDBY,
};

/* Queries a whole device without waking it. Thread-safe. */
[[nodiscard]] enum power_state os_get_power_state(const char *name);

/* The kernel's totals for a drive since it was attached. */
struct io_counters {
	uint64_t read_bytes;
	uint64_t written_bytes; /* includes discards */
};

/* -ENOTSUP if the kernel has no counters for this drive. */
[[nodiscard]] int os_read_io_counters(const char *name, struct io_counters *counters);

/* The same, for callers that read before every request: the counters' source may be kept open in
 * *source, which the caller initializes to nullptr and closes. */
[[nodiscard]] int os_poll_io_counters(const char *name, struct os_handle **source,
				      struct io_counters *counters);
