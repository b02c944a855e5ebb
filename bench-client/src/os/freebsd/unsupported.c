/* The parts of the os layer that have no FreeBSD implementation. */
#include "metadata/metadata.h"
#include "os/filesystem.h"
#include "os/queue.h"
#include "topology/backend.h"
#include <errno.h>

/* Opens and suspends are not reported, so the I/O counters are the only guard during a test. */

int os_open_monitor(const struct access_paths *, struct os_monitor **monitor)
{
	*monitor = nullptr;
	return 0;
}

enum monitor_event os_poll_monitor(struct os_monitor *)
{
	return MONITOR_NO_EVENT;
}

void os_close_monitor(struct os_monitor *)
{
}

/* GEOM's access counts replace the list of open devices. */
void os_list_open_devices(struct open_devices *open_devices)
{
	*open_devices = (struct open_devices){};
}

/* So only a drive that is named is read. */
enum power_state os_get_power_state(const char *)
{
	return POWER_UNKNOWN;
}

int os_mark_drive_under_test(const char *, struct os_handle **)
{
	return -ENOTSUP;
}

bool os_is_drive_under_test(const char *)
{
	return false;
}

/* So the thread queue is used. */
int os_open_uring_queue(struct os_handle *, const struct queue_config *, struct os_queue **)
{
	return -ENOSYS;
}

/* There is no libblkid or udev, so ZFS labels are the only metadata that is recognised. */

int os_probe_metadata(const struct metadata_range *, struct metadata *)
{
	return 0;
}

enum pool_membership os_get_recorded_membership(const char *, const char *)
{
	return MEMBERSHIP_UNKNOWN;
}

uint32_t os_get_min_write_bytes(struct os_handle *, const char *)
{
	return 0;
}

/* Never called: nodes here have no device number, and none is a volume or a loop device. */

size_t os_list_pass_through_nodes(const char *, struct file_id[static MAX_PASS_THROUGH_NODES])
{
	return 0;
}

int os_read_segment_table(const struct topology_node *, struct segment_table *)
{
	return -ENOTSUP;
}

int os_get_md_data_offset(const char *, const char *, uint64_t *)
{
	return -ENOTSUP;
}

int os_get_loop_backing(const char *, struct file_id *)
{
	return -ENOTSUP;
}

/* Never called: a directory is tested only on ext4 and XFS. */

struct filesystem_settings os_get_filesystem_settings(struct os_handle *, const char *)
{
	return (struct filesystem_settings){};
}

int os_create_scratch_file(struct os_handle *, struct os_handle **)
{
	return -ENOTSUP;
}

int os_allocate_file(struct os_handle *, uint64_t)
{
	return -ENOTSUP;
}

int os_list_file_extents(struct os_handle *, uint64_t, struct file_extent **, size_t *)
{
	return -ENOTSUP;
}
