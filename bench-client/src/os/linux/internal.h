/* internal.h: functions that the Linux block-device files share. */
#pragma once
#include "identify/drive.h"
#include "topology/usage.h"
#include <limits.h>

/* os_get_file_id() relative to a directory. Does not wait for a network filesystem's server. */
[[nodiscard]] int get_file_id_at(int directory_fd, const char *path, struct file_id *id);

/* Stores the path that a loop device was attached to, or "" if it is detached. */
void read_loop_backing_path(const char *loop_name, char path[static PATH_MAX]);

constexpr size_t UDEV_RECORD_BYTES = 16384;

/* Stores udev's record of a device, in which a newline precedes every line. */
void read_udev_record(const char *name, char record[static UDEV_RECORD_BYTES]);

/* Completes drive->link, after the drive has been identified. */
void read_drive_link(struct drive *drive);

/* Decodes the octal escapes of /proc's tables, such as \040, in place. Returns `field`. */
char *unescape_octal(char *field);

/* Searches every other process's descriptors and shared mappings for one of `paths`. Files are
 * compared by id, so a device node with another name or in another mount namespace matches too.
 * Leaves *usage unchanged if there is no match and every process could be inspected. */
void find_process_usage(const struct access_paths *paths, struct drive_usage *usage);
