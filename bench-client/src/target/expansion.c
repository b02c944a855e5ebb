#include "target/expansion.h"
#include "target/target.h"
#include "topology/members.h"
#include "util/array.h"
#include "util/text.h"
#include <string.h>

static int add_path(struct path_list *list, const char *path, struct error *error)
{
	for (size_t i = 0; i < list->count; i++)
		if (strcmp(list->paths[i], path) == 0)
			return 0;
	char **paths = array_grow(list->paths, list->count, sizeof *paths);
	if (paths)
		list->paths = paths;
	char *copy = paths ? strdup(path) : nullptr;
	if (!copy)
		return error_set(error, -ENOMEM, "out of memory");
	paths[list->count++] = copy;
	return 0;
}

static int add_device_paths(struct path_list *list, const struct node_list *nodes,
			    struct error *error)
{
	int code = 0;
	for (size_t i = 0; i < nodes->count && !code; i++) {
		char path[sizeof "/dev/" + DEVICE_NAME_BYTES];
		text_format(path, sizeof path, "/dev/%s", nodes->items[i]->name);
		code = add_path(list, path, error);
	}
	return code;
}

static int add_member_drives(const char *operand, struct path_list *list,
			     struct path_list *unread_paths, struct error *error)
{
	struct topology topology;
	struct node_list drives = {}, unread = {};
	int code = topology_scan(&topology);
	if (code)
		return error_set(error, code, "the block devices cannot be listed: %s",
				 strerror(-code));
	code = topology_find_drives(&topology, operand, &drives, &unread, error);
	if (!code)
		code = add_device_paths(list, &drives, error);
	if (!code)
		code = add_device_paths(unread_paths, &unread, error);
	free(unread.items);
	free(drives.items);
	topology_free(&topology);
	return code;
}

/* Returns whether the filesystem or a layer below it rules out a scratch file. */
static bool is_unsupported_directory(const char *path)
{
	static struct target target;
	struct error error;
	if (os_get_file_type(path) != OS_FILE_DIRECTORY)
		return false;
	int code = target_inspect(path, DEVICE_READ, &target, &error);
	target_release(&target);
	return code == -EOPNOTSUPP;
}

int target_expand(const char *operand, enum device_access access, struct path_list *list,
		  struct path_list *unread_paths, struct error *error)
{
	bool is_pool_name = !strchr(operand, '/') && !os_path_exists(operand);
	if (access == DEVICE_READ && (is_pool_name || is_unsupported_directory(operand)))
		return add_member_drives(operand, list, unread_paths, error);
	return add_path(list, operand, error);
}

void path_list_free(struct path_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->paths[i]);
	free(list->paths);
}
