/* Builds the topology's nodes and edges from sysfs. */
#include "os/linux/internal.h"
#include "os/linux/sysfs.h"
#include "os/posix/handle.h"
#include "topology/backend.h"
#include "util/text.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/loop.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static enum node_kind get_node_kind(const char *name)
{
	if (text_starts_with(name, "dm-"))
		return NODE_DEVICE_MAPPER;
	if (text_starts_with(name, "md"))
		return NODE_MD;
	if (text_starts_with(name, "loop"))
		return NODE_LOOP;
	return text_starts_with(name, "zd") ? NODE_ZVOL : NODE_DISK;
}

static enum volume_kind get_volume_kind(const char *uuid)
{
	if (text_starts_with(uuid, "LVM-"))
		return VOLUME_LVM;
	if (text_starts_with(uuid, "CRYPT-LUKS1-"))
		return VOLUME_LUKS1;
	if (text_starts_with(uuid, "CRYPT-LUKS2-"))
		return VOLUME_LUKS2;
	return text_starts_with(uuid, "CRYPT-") ? VOLUME_CRYPT : VOLUME_OTHER;
}

static void read_volume_attributes(struct topology_node *node)
{
	/* LVM's are "LVM-" and two UUIDs, with a suffix such as "-real" on an internal volume. */
	constexpr size_t LVM_UUID_LENGTH = 68;
	char uuid[128];
	sysfs_read_string(node->name, "dm/uuid", uuid, sizeof(uuid));
	sysfs_read_string(node->name, "dm/name", node->volume.name, sizeof(node->volume.name));
	node->volume.kind = get_volume_kind(uuid);
	node->volume.is_internal =
		node->volume.kind == VOLUME_LVM && strlen(uuid) > LVM_UUID_LENGTH;
	node->volume.is_suspended = sysfs_read_u64(node->name, "dm/suspended");
}

static bool is_listed(const char *name)
{
	static const char *const UNLISTED_PATTERNS[] = { "ram*", "zram*", "dm-*",	 "sr*",
							 "fd*",	 "zd*",	  "mmcblk*boot*" };
	for (size_t i = 0; i < ARRAY_LENGTH(UNLISTED_PATTERNS); i++)
		if (fnmatch(UNLISTED_PATTERNS[i], name, 0) == 0)
			return false;
	/* The per-controller paths of a multipath NVMe namespace are hidden. */
	return !sysfs_read_u64(name, "hidden");
}

static void read_common_attributes(struct topology_node *node)
{
	node->device_number = sysfs_read_device_number(node->name, "dev");
	node->size_bytes = sysfs_read_u64(node->name, "size") * SYSFS_SECTOR_BYTES;
	node->is_read_only = sysfs_read_u64(node->name, "ro") || node->disk->is_read_only;
}

static void read_disk_attributes(struct topology_node *disk)
{
	const char *name = disk->name;
	read_common_attributes(disk);
	disk->logical_sector_bytes = (uint32_t)sysfs_read_u64(name, "queue/logical_block_size");
	disk->is_listed = is_listed(name);
	if (disk->kind == NODE_DEVICE_MAPPER) {
		read_volume_attributes(disk);
	} else if (disk->kind == NODE_LOOP) {
		disk->loop.offset_bytes = sysfs_read_u64(name, "loop/offset");
		disk->loop.is_direct_io = sysfs_read_u64(name, "loop/dio");
	} else if (text_starts_with(name, "sd")) {
		sysfs_read_string(name, "device/wwid", disk->scsi.wwid, sizeof(disk->scsi.wwid));
		disk->scsi.is_usb = sysfs_exists(name, SYSFS_USB_INTERFACE "bInterfaceClass");
	}
}

static int add_disk(struct topology *topology, const char *name)
{
	struct topology_node *disk =
		topology_add_node(topology, name, get_node_kind(name), nullptr);
	if (!disk)
		return -ENOMEM;
	read_disk_attributes(disk);

	char pattern[DEVICE_NAME_BYTES + sizeof("*/start")];
	text_format(pattern, sizeof(pattern), "%s*/start", name);
	glob_t matches = sysfs_glob(name, pattern);
	int code = 0;
	for (size_t i = 0; i < matches.gl_pathc; i++) {
		char *path = matches.gl_pathv[i];
		path[strlen(path) - strlen("/start")] = '\0';
		struct topology_node *partition =
			topology_add_node(topology, sysfs_get_basename(path), NODE_PARTITION, disk);
		if (!partition) {
			code = -ENOMEM;
			break;
		}
		read_common_attributes(partition);
		partition->logical_sector_bytes = disk->logical_sector_bytes;
		partition->start_bytes =
			sysfs_read_u64(partition->name, "start") * SYSFS_SECTOR_BYTES;
	}
	globfree(&matches);
	return code;
}

int os_scan_devices(struct topology *topology)
{
	DIR *directory = opendir("/sys/block");
	if (!directory)
		return -errno;
	int code = 0;
	for (const struct dirent *entry; !code && (entry = readdir(directory));)
		if (entry->d_name[0] != '.')
			code = add_disk(topology, entry->d_name);
	closedir(directory);
	return code;
}

int os_scan_edges(struct topology *topology)
{
	int code = 0;
	for (size_t i = 0; !code && i < topology->nodes.count; i++) {
		struct topology_node *node = topology->nodes.items[i];
		if (node->kind == NODE_PARTITION)
			continue;
		glob_t slaves = sysfs_glob(node->name, "slaves/*");
		for (size_t j = 0; !code && j < slaves.gl_pathc; j++)
			code = topology_add_edge(topology, node,
						 sysfs_get_basename(slaves.gl_pathv[j]));
		globfree(&slaves);
	}
	return code;
}

int os_get_md_data_offset(const char *array_name, const char *member_name, uint64_t *offset_bytes)
{
	char attribute[DEVICE_NAME_BYTES + sizeof("md/dev-/offset")];
	text_format(attribute, sizeof(attribute), "md/dev-%s/offset", member_name);
	if (!sysfs_exists(array_name, attribute))
		return -ENODEV;
	*offset_bytes = sysfs_read_u64(array_name, attribute) * SYSFS_SECTOR_BYTES;
	return 0;
}

void read_udev_record(const char *name, char record[static UDEV_RECORD_BYTES])
{
	char number[32];
	char path[64];
	sysfs_read_string(name, "dev", number, sizeof(number));
	text_format(path, sizeof(path), "/run/udev/data/b%s", number);
	record[0] = '\n';
	record[1 + sysfs_read_file(path, record + 1, UDEV_RECORD_BYTES - 2)] = '\0';
}

enum pool_membership os_get_recorded_membership(const char *name, const char *pool_name)
{
	char record[UDEV_RECORD_BYTES];
	char label_line[320];
	read_udev_record(name, record);
	text_format(label_line, sizeof(label_line), "\nE:ID_FS_LABEL=%s\n", pool_name);
	if (strstr(record, "\nE:ID_FS_TYPE=zfs_member\n") && strstr(record, label_line))
		return MEMBERSHIP_PRESENT;
	/* udev's own read may have failed, and a stale md superblock hides a ZFS label from it. */
	if (!strstr(record, "\nE:ID_FS_TYPE=") || strstr(record, "\nE:ID_FS_TYPE=\n") ||
	    strstr(record, "\nE:ID_FS_TYPE=linux_raid_member\n"))
		return MEMBERSHIP_UNKNOWN;
	return MEMBERSHIP_ABSENT;
}

size_t os_list_pass_through_nodes(const char *name,
				  struct file_id ids[static MAX_PASS_THROUGH_NODES])
{
	char nvme_generic[DEVICE_NAME_BYTES + 16] = "none";
	if (text_starts_with(name, "nvme"))
		text_format(nvme_generic, sizeof(nvme_generic), "device/ng%s/dev",
			    name + strlen("nvme"));
	const char *const attributes[MAX_PASS_THROUGH_NODES] = { "device/scsi_generic/*/dev",
								 "device/bsg/*/dev", nvme_generic };
	size_t count = 0;
	for (size_t i = 0; i < MAX_PASS_THROUGH_NODES; i++) {
		dev_t number = sysfs_read_device_number(name, attributes[i]);
		if (number)
			ids[count++] = (struct file_id){ OS_FILE_CHARACTER_DEVICE, number, 0 };
	}
	return count;
}

void read_loop_backing_path(const char *loop_name, char path[static PATH_MAX])
{
	size_t length = sysfs_read_bytes(loop_name, "loop/backing_file", path, PATH_MAX);
	path[length ? length - 1 : 0] = '\0'; /* the last byte is a newline */
}

static int query_loop_driver(const char *loop_name, struct file_id *id)
{
	int fd = open_device_node(loop_name, O_RDONLY);
	if (fd < 0)
		return fd;
	struct loop_info64 info = {};
	int code = ioctl(fd, LOOP_GET_STATUS64, &info) == 0 ? 0 : -errno;
	close(fd);
	if (code)
		return code;
	*id = info.lo_rdevice ? (struct file_id){ OS_FILE_BLOCK_DEVICE, info.lo_rdevice, 0 }
			      : (struct file_id){ OS_FILE_REGULAR, info.lo_device, info.lo_inode };
	return 0;
}

int os_get_loop_backing(const char *loop_name, struct file_id *id)
{
	char path[PATH_MAX];
	read_loop_backing_path(loop_name, path);
	if (!path[0])
		return -ENXIO;
	int path_code = os_get_file_id(path, id);
	if (!path_code && id->type == OS_FILE_REGULAR)
		return 0;
	/* The path may have been deleted, or name another device in the namespace that used it. */
	int driver_code = query_loop_driver(loop_name, id);
	return driver_code == -EACCES ? path_code : driver_code;
}
