/* monitor.h: detects what the I/O counters miss during a write test: a new user of the drive, which
 * may write with pass-through commands, and a system suspend, during which the drive may have been
 * attached to another machine. */
#pragma once

struct drive_monitor;

/* Also claims the drive's redundant paths. Returns 0 or a negative errno: -EBUSY if one of those is
 * already claimed. */
[[nodiscard]] int drive_monitor_open(const char *drive_name, struct drive_monitor **monitor);

/* Returns -EBUSY once there has been a user that could write, -ESTALE once the system has been
 * suspended, and otherwise 0. It is fast unless an access path has been opened. */
[[nodiscard]] int drive_monitor_check(struct drive_monitor *monitor);

void drive_monitor_close(struct drive_monitor *monitor); /* accepts nullptr */
