/* files.h: the client's XDG directories, and whole-file reads and writes. */
#pragma once
#include "os/os.h"
#include "util/error.h"

enum user_directory : uint8_t {
	DIRECTORY_CONFIG,  /* $XDG_CONFIG_HOME/truesector */
	DIRECTORY_RESULTS, /* $XDG_STATE_HOME/truesector */
};

/* Stores the directory's path without creating it. `home` is another user's home directory, or
 * nullptr for the current user. */
[[nodiscard]] int get_user_directory(const char *home, enum user_directory directory,
				     char path[PATH_MAX], struct error *error);
/* Like get_user_directory(), but creates it with mode 0700, and checks that it is writable. */
[[nodiscard]] int create_user_directory(enum user_directory directory, char path[PATH_MAX],
					struct error *error);

[[nodiscard]] int join_path(char path[PATH_MAX], const char *directory, const char *name,
			    struct error *error);

/* os_write_file(), with an error message that names `path`. */
[[nodiscard]] int write_file(const char *path, const char *text, unsigned mode,
			     struct error *error);
/* Reads `path`, or standard input for "-". The caller frees *text, which is NUL-terminated. */
[[nodiscard]] int read_file(const char *path, size_t max_bytes, char **text, size_t *length,
			    struct error *error);
