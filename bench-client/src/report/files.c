#include "report/files.h"

#include <stdlib.h>
#include <string.h>

static const struct {
	const char *variable;
	const char *default_path; /* relative to $HOME */
} DIRECTORIES[] = {
	[DIRECTORY_CONFIG] = { "XDG_CONFIG_HOME", ".config/truesector" },
	[DIRECTORY_RESULTS] = { "XDG_STATE_HOME", ".local/state/truesector" },
};

int join_path(char path[PATH_MAX], const char *directory, const char *name, struct error *error)
{
	if (snprintf(path, PATH_MAX, "%s/%s", directory, name) >= PATH_MAX)
		return error_set(error, -ENAMETOOLONG, "the path of %s is too long", name);
	return 0;
}

int get_user_directory(const char *home, enum user_directory directory, char path[PATH_MAX],
		       struct error *error)
{
	const char *variable = DIRECTORIES[directory].variable, *base = getenv(variable);
	/* The XDG specification requires relative paths to be ignored. */
	if (!home && base && base[0] == '/')
		return join_path(path, base, "truesector", error);
	if (!home)
		home = getenv("HOME");
	if (!home || !home[0])
		return error_set(error, -ENOENT, "neither HOME nor %s is set", variable);
	return join_path(path, home, DIRECTORIES[directory].default_path, error);
}

int create_user_directory(enum user_directory directory, char path[PATH_MAX], struct error *error)
{
	if (get_user_directory(nullptr, directory, path, error))
		return error->code;
	int result = os_create_private_directory(path);
	if (!result)
		return 0;
	error_set(error, result, "cannot write in %s: %s", path, strerror(-result));
	return error_set_hint(error, "Set %s to a writable directory.",
			      DIRECTORIES[directory].variable);
}

int write_file(const char *path, const char *text, unsigned mode, struct error *error)
{
	int result = os_write_file(path, text, mode);
	return result ? error_set(error, result, "cannot write %s: %s", path, strerror(-result))
		      : 0;
}

int read_file(const char *path, size_t max_bytes, char **text, size_t *length, struct error *error)
{
	bool is_stdin = strcmp(path, "-") == 0;
	FILE *file = is_stdin ? stdin : fopen(path, "re");
	if (!file)
		return error_set(error, -errno, "%s", strerror(errno));
	/* Zeroed, so that up to max_bytes of input are NUL-terminated. */
	char *buffer = calloc(max_bytes + 1, 1);
	*length = buffer ? fread(buffer, 1, max_bytes + 1, file) : 0;
	int result = 0;
	if (!buffer || ferror(file))
		result = error_set(error, -errno, "%s", strerror(errno));
	else if (*length > max_bytes)
		result = error_set(error, -EFBIG, "it is larger than the limit of %zu bytes",
				   max_bytes);
	if (!is_stdin)
		fclose(file);
	if (result) {
		free(buffer);
		return result;
	}
	*text = buffer;
	return 0;
}
