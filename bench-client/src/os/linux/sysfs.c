#include "os/linux/sysfs.h"
#include "util/text.h"
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

size_t sysfs_read_file(const char *path, void *data, size_t data_bytes)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return 0;
	size_t total_bytes = 0;
	ssize_t read_bytes = 0;
	while (total_bytes < data_bytes &&
	       (read_bytes = read(fd, (char *)data + total_bytes, data_bytes - total_bytes)) > 0)
		total_bytes += (size_t)read_bytes;
	close(fd);
	return total_bytes;
}

static void format_path(const char *name, const char *attribute, char path[static PATH_MAX])
{
	text_format(path, PATH_MAX, "/sys/class/block/%s/%s", name, attribute);
}

glob_t sysfs_glob(const char *name, const char *attribute)
{
	char pattern[PATH_MAX];
	format_path(name, attribute, pattern);
	glob_t matches = {};
	(void)glob(pattern, 0, nullptr, &matches);
	return matches;
}

/* Stores the attribute's path, with any wildcard expanded. The file may not exist. */
static void expand_path(const char *name, const char *attribute, char path[static PATH_MAX])
{
	if (!strchr(attribute, '*')) {
		format_path(name, attribute, path);
		return;
	}
	glob_t matches = sysfs_glob(name, attribute);
	text_format(path, PATH_MAX, "%s", matches.gl_pathc ? matches.gl_pathv[0] : "");
	globfree(&matches);
}

bool sysfs_exists(const char *name, const char *attribute)
{
	char path[PATH_MAX];
	expand_path(name, attribute, path);
	return access(path, F_OK) == 0;
}

size_t sysfs_read_bytes(const char *name, const char *attribute, void *data, size_t data_bytes)
{
	char path[PATH_MAX];
	expand_path(name, attribute, path);
	return sysfs_read_file(path, data, data_bytes);
}

bool sysfs_read_string(const char *name, const char *attribute, char *text, size_t text_bytes)
{
	char raw[512];
	text_copy_field(text, text_bytes, raw, sysfs_read_bytes(name, attribute, raw, sizeof(raw)));
	return text[0] != '\0';
}

bool sysfs_equals(const char *name, const char *attribute, const char *expected)
{
	char text[256];
	return sysfs_read_string(name, attribute, text, sizeof(text)) &&
	       strcmp(text, expected) == 0;
}

uint64_t sysfs_read_u64(const char *name, const char *attribute)
{
	char text[32];
	sysfs_read_string(name, attribute, text, sizeof(text));
	/* alignment_offset is -1 for a volume whose members are aligned differently. */
	return text[0] == '-' ? 0 : strtoull(text, nullptr, 10);
}

dev_t sysfs_parse_device_number(const char *text, int base)
{
	char *colon = nullptr;
	unsigned long major_number = strtoul(text, &colon, base);
	if (*colon != ':')
		return 0;
	return makedev((unsigned)major_number, (unsigned)strtoul(colon + 1, nullptr, base));
}

dev_t sysfs_read_device_number(const char *name, const char *attribute)
{
	char text[32];
	sysfs_read_string(name, attribute, text, sizeof(text));
	return sysfs_parse_device_number(text, 10);
}

const char *sysfs_get_basename(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

void sysfs_read_link_name(const char *name, const char *attribute, char *text, size_t text_bytes)
{
	char link[PATH_MAX];
	char resolved[PATH_MAX];
	expand_path(name, attribute, link);
	text_format(text, text_bytes, "%s",
		    realpath(link, resolved) ? sysfs_get_basename(resolved) : "");
}
