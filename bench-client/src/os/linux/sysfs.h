/* sysfs.h: attributes of block devices. `attribute` is a path relative to /sys/class/block/NAME. It
 * may contain `*`, and the first match is used. A missing attribute reads as empty, or as 0. */
#pragma once
#include <glob.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* The unit of sysfs sizes and offsets, regardless of the drive's sector size. */
constexpr uint64_t SYSFS_SECTOR_BYTES = 512;

/* A SCSI device is below a target, a host, a USB interface and the USB device. */
#define SYSFS_USB_INTERFACE "device/../../../"
#define SYSFS_USB_DEVICE SYSFS_USB_INTERFACE "../"

/* Both return the number of bytes read. The first takes any absolute path. */
size_t sysfs_read_file(const char *path, void *data, size_t data_bytes);
size_t sysfs_read_bytes(const char *name, const char *attribute, void *data, size_t data_bytes);

/* Stores trimmed, printable ASCII. Returns false if that is empty. */
bool sysfs_read_string(const char *name, const char *attribute, char *text, size_t text_bytes);
[[nodiscard]] bool sysfs_equals(const char *name, const char *attribute, const char *expected);
[[nodiscard]] uint64_t sysfs_read_u64(const char *name, const char *attribute);

/* Both convert "MAJOR:MINOR" to a device number, or to 0 if it is malformed. */
[[nodiscard]] dev_t sysfs_parse_device_number(const char *text, int base);
[[nodiscard]] dev_t sysfs_read_device_number(const char *name, const char *attribute);

/* Returns the matching paths, sorted. The caller calls globfree(). */
[[nodiscard]] glob_t sysfs_glob(const char *name, const char *attribute);
[[nodiscard]] bool sysfs_exists(const char *name, const char *attribute);

/* Stores the last component of the target of a link, such as "device/driver". */
void sysfs_read_link_name(const char *name, const char *attribute, char *text, size_t text_bytes);

/* Returns the last component of `path`. */
[[nodiscard]] const char *sysfs_get_basename(const char *path);
