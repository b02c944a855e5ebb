/* generate.h: a build-time program that derives the man page and the shell completions from the
 * command registry and the option table. Each function prints on standard output. */
#pragma once
#include <stdio.h>

#include "cli/command.h"

/* Copies `template`, expanding the lines @SYNOPSIS@, @COMMANDS@ and @OPTIONS@. */
void print_man_page(FILE *template);
void print_bash_completion(void);
void print_zsh_completion(void);
void print_fish_completion(void);
