/* topology/backend.h on FreeBSD. The graph has only disks, partitions and labels; GEOM's access
 * counts cover every other layer. */
#include "os/filesystem.h"
#include "os/freebsd/sysctl.h"
#include "os/posix/handle.h"
#include "topology/backend.h"
#include "topology/geom.h"
#include "util/text.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>

int os_scan_devices(struct topology *topology)
{
	char *conftxt = sysctl_read("kern.geom.conftxt", nullptr);
	if (!conftxt)
		return -ENOMEM;
	struct geom_iterator iterator = { .cursor = conftxt };
	struct topology_node *disk = nullptr;
	int code = 0;
	for (struct geom_entry entry; geom_read_entry(&iterator, &entry);) {
		bool is_disk = entry.kind == NODE_DISK;
		/* A labelled disk's partitions appear again under the label: diskid/DISK-1p1. */
		enum node_kind kind =
			text_starts_with(entry.name, entry.drive_name) ? entry.kind : NODE_LABEL;
		struct topology_node *node =
			topology_add_node(topology, entry.name, kind, is_disk ? nullptr : disk);
		if (!node) {
			code = -ENOMEM;
			break;
		}
		node->start_bytes = entry.start_bytes;
		node->size_bytes = entry.length_bytes;
		node->logical_sector_bytes = entry.sector_bytes;
		node->is_listed = is_disk && !text_starts_with(entry.name, "cd");
		if (is_disk)
			disk = node;
	}
	free(conftxt);
	return code;
}

int os_scan_edges(struct topology *)
{
	return 0;
}

/* Returns the FNV-1a hash of the mount point, because f_fsid is 0 for unprivileged users. */
static uint64_t get_mount_id(const struct statfs *filesystem)
{
	uint64_t hash = 0xcbf29ce484222325;
	for (const char *cursor = filesystem->f_mntonname; *cursor; cursor++)
		hash = (hash ^ (unsigned char)*cursor) * 0x100000001b3;
	return hash;
}

int os_get_mount_id(struct os_handle *handle, uint64_t *mount_id)
{
	struct statfs filesystem;
	if (fstatfs(handle->fd, &filesystem) != 0)
		return -errno;
	*mount_id = get_mount_id(&filesystem);
	return 0;
}

int os_scan_mounts(struct topology *topology)
{
	struct statfs *filesystems = nullptr;
	int count = getmntinfo(&filesystems, MNT_NOWAIT);
	int code = 0;
	for (int i = 0; !code && i < count; i++) {
		struct statfs *filesystem = &filesystems[i];
		struct mount mount = { .id = get_mount_id(filesystem),
				       .path = filesystem->f_mntonname };
		text_format(mount.type, sizeof(mount.type), "%s", filesystem->f_fstypename);
		text_format(mount.source, sizeof(mount.source), "%s", filesystem->f_mntfromname);
		struct file_id id = {};
		if (text_starts_with(filesystem->f_mntfromname, "/dev/") &&
		    os_get_file_id(filesystem->f_mntfromname, &id) == 0)
			(void)topology_find_by_file(topology, id, &mount.device);
		code = topology_add_mount(topology, mount);
	}
	return code;
}

/* Returns how many descriptors this process has open on the drive or its partitions. Missing a
 * higher descriptor is safe: the drive then counts as in use. */
static unsigned count_own_descriptors(const char *drive_name)
{
	constexpr int MAX_DESCRIPTOR = 255;
	char *conftxt = sysctl_read("kern.geom.conftxt", nullptr);
	unsigned count = 0;
	for (int fd = 0; conftxt && fd <= MAX_DESCRIPTOR; fd++) {
		char node_name[256];
		struct geom_entry entry;
		count += fdevname_r(fd, node_name, sizeof(node_name)) &&
			 geom_resolve_name(conftxt, node_name, &entry) &&
			 strcmp(entry.drive_name, drive_name) == 0;
	}
	free(conftxt);
	return count;
}

void os_find_usage(const struct access_paths *paths, const struct open_devices *,
		   struct drive_usage *usage)
{
	char *confxml = sysctl_read("kern.geom.confxml", nullptr);
	geom_find_usage(confxml ? confxml : "", paths->drive_name,
			count_own_descriptors(paths->drive_name), usage);
	free(confxml);
}

/* FreeBSD has no libblkid. A partition's declared type and GEOM's metadata replace it. */
static bool add_partition_type(struct signature_list *list, const char *name)
{
	char *conftxt = sysctl_read("kern.geom.conftxt", nullptr);
	struct geom_entry entry;
	bool is_partition =
		conftxt && geom_resolve_name(conftxt, name, &entry) && entry.kind == NODE_PARTITION;
	free(conftxt);
	return !is_partition || signatures_add(list, name, entry.partition_type, "");
}

/* Mirrors, stripes and encryption start the last sector with a string such as "GEOM::MIRROR". */
static bool add_geom_metadata(struct signature_list *list, const char *name, const char *sector)
{
	char magic[16];
	char type[32];
	text_copy_field(magic, sizeof(magic), sector, sizeof(magic));
	if (!text_starts_with(magic, "GEOM::"))
		return true;
	bool is_single_device = text_is_one_of(magic, "GEOM::LABEL GEOM::ELI");
	text_format(type, sizeof(type), "%s%s", magic, is_single_device ? "" : "_member");
	return signatures_add(list, name, type, "");
}

int os_scan_signatures(const struct signature_range *range, struct signature_list *list)
{
	uint32_t sector_bytes = range->logical_sector_bytes;
	char *sector = malloc(sector_bytes);
	if (!sector)
		return -ENOMEM;
	uint64_t offset_bytes = range->start_bytes + range->length_bytes - sector_bytes;
	int code = 0;
	if (os_read_at(range->drive, sector, sector_bytes, offset_bytes) != sector_bytes)
		code = -EIO;
	else if (!add_partition_type(list, range->name) ||
		 !add_geom_metadata(list, range->name, sector))
		code = -E2BIG;
	free(sector);
	return code;
}
