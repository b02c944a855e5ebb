#include "cli/command.h"

#include <string.h>

#include "util/text.h"

#define COMMAND_ADDRESS(name) &name##_command,
const struct command *const COMMANDS[] = { FOR_EACH_COMMAND(COMMAND_ADDRESS) nullptr };

const struct command *find_command(const char *name)
{
	const struct command *const *command = COMMANDS;
	while (*command && strcmp((*command)->name, name) != 0)
		command++;
	return *command;
}

bool command_accepts_option(const struct command *command, enum option_id id)
{
	return (command->options | COMMON_OPTIONS) >> id & 1;
}

struct short_text format_operand_usage(const struct command *command)
{
	struct short_text usage;
	text_format(usage.text, sizeof usage.text, command->operand_is_optional ? "[%s%s]" : "%s%s",
		    command->operand_name, command->operand_repeats ? "..." : "");
	return usage;
}
