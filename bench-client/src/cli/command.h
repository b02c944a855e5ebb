/* command.h: the command registry. To add a command, define `const struct command NAME_command` in
 * commands/NAME.c, and add NAME to FOR_EACH_COMMAND. */
#pragma once
#include "cli/options.h"
#include "cli/status.h"
#include "util/units.h"

/* In the order of --help. */
#define FOR_EACH_COMMAND(X)                                                                        \
	X(audit)                                                                                   \
	X(list)                                                                                    \
	X(lookup)                                                                                  \
	X(bench)                                                                                   \
	X(probe)                                                                                   \
	X(run)                                                                                     \
	X(show)                                                                                    \
	X(upload)                                                                                  \
	X(withdraw)

struct command {
	const char *name;
	const char *summary;  /* one line without a full stop */
	const char *details;  /* whole sentences, each line under 80 columns; may be nullptr */
	const char *examples; /* indented, newline-terminated command lines */

	const char *operand_name;
	bool operand_is_optional, operand_repeats;
	/* The operand may be a model name of several words, or be replaced by --model. */
	bool operand_is_model;

	uint64_t options; /* OPTION_BIT()s, in addition to COMMON_OPTIONS */
	bool uses_server; /* even without --upload */
	enum measure_method method;

	/* Prints its own errors. */
	enum exit_status (*execute)(const struct options *options);
};

#define DECLARE_COMMAND(name) extern const struct command name##_command;
FOR_EACH_COMMAND(DECLARE_COMMAND)

/* Terminated by nullptr. */
extern const struct command *const COMMANDS[];

/* Returns nullptr if no command has that name. */
[[nodiscard]] const struct command *find_command(const char *name);
[[nodiscard]] bool command_accepts_option(const struct command *command, enum option_id id);
/* Returns the operands as a usage line shows them, such as "[TARGET...]". */
[[nodiscard]] struct short_text format_operand_usage(const struct command *command);
