#pragma once
#include "cli/command.h"

/* Prints the help of `command` on standard output, or the overview if it is nullptr. */
void print_help(const struct command *command);
