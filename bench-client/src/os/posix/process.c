#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "os/os.h"
#include "util/text.h"

struct os_version os_get_version(void)
{
	struct os_version version = {};
	struct utsname system;
	if (uname(&system))
		return version;
	text_format(version.name, sizeof version.name, "%s",
		    strcmp(system.sysname, "FreeBSD") == 0 ? "freebsd" : "linux");
	/* The rest of the release string can identify the machine that built the kernel. */
	size_t length = strspn(system.release, "0123456789");
	if (system.release[length] == '.')
		length += 1 + strspn(system.release + length + 1, "0123456789");
	text_format(version.release, sizeof version.release, "%.*s", (int)length, system.release);
	return version;
}

int os_reserve_standard_streams(void)
{
	int fd;
	do
		fd = open("/dev/null", O_RDWR);
	while (fd >= 0 && fd <= STDERR_FILENO);
	return fd < 0 || close(fd) ? -errno : 0;
}

bool os_is_root(void)
{
	return geteuid() == 0;
}

/* Not getpwuid(), which loads shared libraries and so fails in a static build. */
bool os_get_sudo_user_home(char home[PATH_MAX])
{
	enum : size_t {
		FIELD_UID = 2,
		FIELD_HOME = 5,
		FIELD_COUNT = 6
	};
	const char *sudo_uid = getenv("SUDO_UID");
	FILE *users = sudo_uid && os_is_root() ? fopen("/etc/passwd", "re") : nullptr;
	if (!users)
		return false;
	home[0] = '\0';
	for (char line[PATH_MAX]; !home[0] && fgets(line, sizeof line, users);) {
		char *cursor = line, *fields[FIELD_COUNT];
		for (size_t i = 0; i < FIELD_COUNT; i++)
			fields[i] = strsep(&cursor, ":");
		if (fields[FIELD_HOME] && strcmp(fields[FIELD_UID], sudo_uid) == 0)
			snprintf(home, PATH_MAX, "%s", fields[FIELD_HOME]);
	}
	fclose(users);
	return home[0];
}

bool os_is_terminal(FILE *stream)
{
	return isatty(fileno(stream));
}

int os_get_terminal_columns(FILE *stream)
{
	struct winsize size;
	if (ioctl(fileno(stream), TIOCGWINSZ, &size))
		return 0;
	/* A serial console reports 0 columns. */
	return size.ws_col ? size.ws_col : 80;
}
