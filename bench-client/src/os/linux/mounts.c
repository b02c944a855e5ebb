/* Builds the topology's mounts from /proc/self/mountinfo; see proc_pid_mountinfo(5). */
#include "os/linux/internal.h"
#include "os/linux/sysfs.h"
#include "topology/backend.h"
#include "util/text.h"
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

/* Field indexes before and after the " - " separator. */
constexpr size_t FIELD_ID = 0;
constexpr size_t FIELD_DEVICE = 2;
constexpr size_t FIELD_MOUNT_POINT = 4;
constexpr size_t FIELD_TYPE = 0;
constexpr size_t FIELD_SOURCE = 1;

char *unescape_octal(char *field)
{
	char *output = field;
	for (const char *input = field; *input; output++) {
		if (input[0] == '\\' && strspn(input + 1, "01234567") >= 3) {
			*output = (char)((input[1] - '0') << 6 | (input[2] - '0') << 3 |
					 (input[3] - '0'));
			input += 4;
		} else {
			*output = *input++;
		}
	}
	*output = '\0';
	return field;
}

/* Returns false if `text` has fewer than field_count fields. */
static bool split_fields(char *text, char **fields, size_t field_count)
{
	for (size_t i = 0; i < field_count; i++)
		fields[i] = strsep(&text, " \n");
	return fields[field_count - 1] != nullptr;
}

/* The mount table names only one device of a btrfs filesystem. Omits members if memory runs out. */
static struct node_list list_btrfs_members(const struct topology *topology, const char *name)
{
	char pattern[64 + DEVICE_NAME_BYTES];
	text_format(pattern, sizeof(pattern), "/sys/fs/btrfs/*/devices/%s", name);
	glob_t matches = {};
	glob_t paths = {};
	if (glob(pattern, 0, nullptr, &matches) == 0) {
		const char *path = matches.gl_pathv[0];
		text_format(pattern, sizeof(pattern), "%.*s*",
			    (int)(sysfs_get_basename(path) - path), path);
		(void)glob(pattern, 0, nullptr, &paths);
	}
	struct node_list members = {};
	for (size_t i = 0; i < paths.gl_pathc; i++) {
		const struct topology_node *node =
			topology_find_by_name(topology, sysfs_get_basename(paths.gl_pathv[i]));
		if (node && !topology_append_node(&members, node))
			break;
	}
	globfree(&matches);
	globfree(&paths);
	return members;
}

/* btrfs and FUSE have anonymous device numbers, so their device is found through `source`. */
static const struct topology_node *find_mount_device(const struct topology *topology,
						     dev_t device_number, const char *source)
{
	if (major(device_number) != 0)
		return topology_find_by_number(topology, device_number);
	struct file_id id = {};
	if (!text_starts_with(source, "/dev/") || os_get_file_id(source, &id) != 0 ||
	    id.type != OS_FILE_BLOCK_DEVICE)
		return nullptr;
	return topology_find_by_number(topology, id.device_number);
}

static int add_mount(struct topology *topology, char *line)
{
	char *separator = strstr(line, " - ");
	char *leading[FIELD_MOUNT_POINT + 1];
	char *trailing[FIELD_SOURCE + 1];
	if (!separator || !split_fields(separator + 3, trailing, ARRAY_LENGTH(trailing)) ||
	    !split_fields(line, leading, ARRAY_LENGTH(leading)))
		return 0;
	struct mount mount = {
		.id = strtoull(leading[FIELD_ID], nullptr, 10),
		.path = unescape_octal(leading[FIELD_MOUNT_POINT]),
		.device = find_mount_device(topology,
					    sysfs_parse_device_number(leading[FIELD_DEVICE], 10),
					    unescape_octal(trailing[FIELD_SOURCE])),
	};
	text_copy_field(mount.type, sizeof(mount.type), trailing[FIELD_TYPE],
			strlen(trailing[FIELD_TYPE]));
	text_format(mount.source, sizeof(mount.source), "%s", trailing[FIELD_SOURCE]);
	if (mount.device && strcmp(mount.type, "btrfs") == 0)
		mount.members = list_btrfs_members(topology, mount.device->name);
	return topology_add_mount(topology, mount);
}

int os_scan_mounts(struct topology *topology)
{
	/* Drives can be listed without /proc. find_process_usage() then reports USAGE_UNKNOWN. */
	FILE *table = fopen("/proc/self/mountinfo", "re");
	if (!table)
		return 0;
	char *line = nullptr;
	size_t line_bytes = 0;
	int code = 0;
	while (!code && getline(&line, &line_bytes, table) > 0)
		code = add_mount(topology, line);
	free(line);
	(void)fclose(table);
	return code;
}
