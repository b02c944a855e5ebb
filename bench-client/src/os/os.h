/* os.h: the operating system services that portable code uses. Only files under src/os include
 * system headers other than ISO C's. posix/ is built everywhere, linux/ and freebsd/ on their own
 * system. Block devices have their own headers in this directory.
 *
 * Unless noted, an int function returns 0 or a negative errno. */
#pragma once
#include <limits.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>

/* Clock */

/* Returns the time of the monotonic clock. */
[[nodiscard]] uint64_t os_get_monotonic_ns(void);
/* Sleeps for duration_ns, or until a signal handler runs. */
void os_sleep_ns(uint64_t duration_ns);

/* Files. What root creates under sudo in a directory of the invoking user is chowned to that user.
 */

enum os_file_type : uint8_t {
	OS_FILE_MISSING, /* or not accessible */
	OS_FILE_REGULAR,
	OS_FILE_DIRECTORY,
	OS_FILE_PIPE,
	OS_FILE_BLOCK_DEVICE,
	OS_FILE_CHARACTER_DEVICE,
	OS_FILE_OTHER,
};

/* Follows symbolic links. */
[[nodiscard]] enum os_file_type os_get_file_type(const char *path);
/* Does not follow symbolic links: true for a dangling link. */
[[nodiscard]] bool os_path_exists(const char *path);
/* Returns the canonical path, stored in `buffer`, or `path` itself if it cannot be resolved. */
[[nodiscard]] const char *os_resolve_path(const char *path, char buffer[PATH_MAX]);
/* Creates `path` and its parents with mode 0700, and checks that files can be created in it. */
[[nodiscard]] int os_create_private_directory(const char *path);
/* Atomically creates or replaces `path`, and syncs it to disk. The umask applies to `mode`. */
[[nodiscard]] int os_write_file(const char *path, const char *text, unsigned mode);
/* Calls `visit` with the path of each regular file in `directory`, if that can be read. */
void os_visit_regular_files(const char *directory, void (*visit)(void *context, const char *path),
			    void *context);
/* Blocks until it holds an exclusive lock on the directory. Returns a non-negative handle for
 * os_unlock_directory(), or a negative errno. */
[[nodiscard]] int os_lock_directory(const char *path);
void os_unlock_directory(int lock);

/* Process and terminal */

struct os_version {
	char name[32];	  /* "linux" or "freebsd" */
	char release[32]; /* major and minor only, such as "6.12" */
};

/* Both strings are empty if the kernel does not answer. */
[[nodiscard]] struct os_version os_get_version(void);
/* Opens /dev/null on each closed standard stream. Otherwise a drive could be opened as descriptor
 * 1 or 2, and messages would be written to it. */
[[nodiscard]] int os_reserve_standard_streams(void);
[[nodiscard]] bool os_is_root(void);
/* Stores the home directory of the local user who ran sudo. Returns false if there is none. */
[[nodiscard]] bool os_get_sudo_user_home(char home[PATH_MAX]);
[[nodiscard]] bool os_is_terminal(FILE *stream);
/* Returns 0 if `stream` is not a terminal. */
[[nodiscard]] int os_get_terminal_columns(FILE *stream);

/* Text */

/* Returns whether `text` matches the fnmatch(3) `pattern`, ignoring case. */
[[nodiscard]] bool os_match_pattern(const char *pattern, const char *text);

/* Threads */

typedef void os_task(void *context, size_t index);

/* Calls `task` with each index below `count`, on several threads, and waits for all calls. */
void os_run_concurrently(os_task *task, void *context, size_t count);

/* Calls `tick` 20 times a second on another thread. Returns nullptr if that cannot be started. */
[[nodiscard]] struct os_ticker *os_start_ticker(void (*tick)(void *context), void *context);
/* Waits for the thread to end, and frees `ticker`. Accepts nullptr. */
void os_stop_ticker(struct os_ticker *ticker);

/* Signals */

/* The number of the signal that requested a stop, or 0. */
extern volatile sig_atomic_t os_stop_signal;

/* Until os_restore_stop_signals(), SIGINT, SIGTERM and SIGHUP only set os_stop_signal. */
void os_defer_stop_signals(void);
/* Restores the handlers and re-raises a deferred signal, so that a calling shell loop stops too. */
void os_restore_stop_signals(void);
/* Makes a closed pipe or a file size limit fail the write instead of killing the process. */
void os_ignore_write_signals(void);

/* Command-line arguments, with getopt_long()'s syntax */

constexpr size_t OS_MAX_OPTIONS = 64;

struct os_option {
	const char *spelling; /* "--json" or "-l" */
	bool takes_value;
};

/* Set argc and argv, and zero the rest. Only one reader can be in use at a time. */
struct os_argument_reader {
	int argc;
	char **argv;
	bool started, options_ended;
};

struct os_argument {
	enum : uint8_t {
		OS_ARGUMENT_END,
		OS_ARGUMENT_OPERAND,
		OS_ARGUMENT_OPTION,
		OS_ARGUMENT_UNKNOWN_OPTION,
		OS_ARGUMENT_MISSING_VALUE,
	} type;
	size_t option_index; /* for OS_ARGUMENT_OPTION and OS_ARGUMENT_MISSING_VALUE */
	char *word;	     /* the element of argv that the argument starts in */
	const char *value;   /* of an option that takes one */
};

/* Returns the next argument, in command-line order. `options` may differ between calls. */
[[nodiscard]] struct os_argument os_read_argument(struct os_argument_reader *reader,
						  const struct os_option *options,
						  size_t option_count);
