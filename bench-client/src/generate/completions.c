#include <string.h>

#include "generate/generate.h"

/* Prints `text` with a backslash before each of its characters that is in `special`. */
static void print_escaped(const char *text, const char *special)
{
	for (; *text; text++)
		printf("%s%c", strchr(special, *text) ? "\\" : "", *text);
}

/* The characters to escape in a double-quoted description. */
static constexpr char ZSH_SPECIAL[] = "\"$`\\[]:";
static constexpr char FISH_SPECIAL[] = "\"$\\";

static bool has_choices(const struct option_descriptor *option)
{
	return option->completion == COMPLETE_TEST_NAMES ||
	       option->completion == COMPLETE_ENGINE_NAMES;
}

static void print_choices(const struct option_descriptor *option)
{
	if (option->completion == COMPLETE_ENGINE_NAMES)
		printf("%s %s", ENGINE_NAMES[ENGINE_IO_URING], ENGINE_NAMES[ENGINE_THREADS]);
	else
		for (unsigned i = 0; get_test_selector(i).name; i++)
			printf("%s%s", i ? " " : "", get_test_selector(i).name);
}

void print_bash_completion(void)
{
	puts("# shellcheck shell=bash\n"
	     "_truesector() {\n"
	     "\tlocal word=$2 previous=$3 choices='' prefix=''\n"
	     "\tcase $previous in");
	for (enum option_id id = 0; id < OPTION_COUNT; id++) {
		const struct option_descriptor *option = &OPTIONS[id];
		if (has_choices(option)) {
			printf("\t%s) prefix=${word%%\"${word##*,}\"} choices='", option->spelling);
			print_choices(option);
			puts("' ;;");
		} else if (option->value_name && option->completion == COMPLETE_NOTHING) {
			printf("\t%s) compopt +o default 2>/dev/null ;;\n", option->spelling);
		}
	}
	printf("\t*)\n\t\tcase $COMP_CWORD:${COMP_WORDS[1]}:$word in\n\t\t1:*) choices='");
	for (size_t i = 0; COMMANDS[i]; i++)
		printf(" %s", COMMANDS[i]->name);
	puts("' ;;");
	for (size_t i = 0; COMMANDS[i]; i++) {
		printf("\t\t*:%s:-*) choices='", COMMANDS[i]->name);
		for (enum option_id id = 0; id < OPTION_COUNT; id++)
			if (command_accepts_option(COMMANDS[i], id))
				printf(" %s", OPTIONS[id].spelling);
		puts("' ;;");
	}
	puts("\t\tesac\n\t\t;;\n\tesac\n"
	     "\tmapfile -t COMPREPLY < <(compgen -P \"$prefix\" -W \"$choices\" -- "
	     "\"${word#\"$prefix\"}\")\n"
	     "}\n"
	     "complete -o default -F _truesector truesector");
}

/* Prints one specification for zsh's _arguments. */
static void print_zsh_option(const struct option_descriptor *option)
{
	printf("\t\t\"%s[", option->spelling);
	print_escaped(option->summary, ZSH_SPECIAL);
	putchar(']');
	if (option->value_name)
		printf(":%s:", option->value_name);
	if (option->completion == COMPLETE_FILES)
		printf("_files");
	if (has_choices(option)) {
		printf("_values %s",
		       option->completion == COMPLETE_TEST_NAMES ? "-s , test " : "engine ");
		print_choices(option);
	}
	puts("\" \\");
}

void print_zsh_completion(void)
{
	puts("#compdef truesector\nif ((CURRENT == 2)); then\n\tlocal -a subcommands=(");
	for (size_t i = 0; COMMANDS[i]; i++) {
		printf("\t\t\"%s:", COMMANDS[i]->name);
		print_escaped(COMMANDS[i]->summary, ZSH_SPECIAL);
		puts("\"");
	}
	puts("\t)\n\t_describe command subcommands\n\treturn\nfi\n"
	     "shift words\n((CURRENT--))\ncase $words[1] in");
	for (size_t i = 0; COMMANDS[i]; i++) {
		printf("%s)\n\t_arguments \\\n", COMMANDS[i]->name);
		for (enum option_id id = 0; id < OPTION_COUNT; id++)
			if (command_accepts_option(COMMANDS[i], id))
				print_zsh_option(&OPTIONS[id]);
		puts("\t\t'*:file:_files'\n\t;;");
	}
	puts("esac");
}

static void print_fish_description(const char *summary)
{
	printf(" -d \"");
	print_escaped(summary, FISH_SPECIAL);
	puts("\"");
}

void print_fish_completion(void)
{
	for (size_t i = 0; COMMANDS[i]; i++) {
		printf("complete -c truesector -n __fish_use_subcommand -f -a %s",
		       COMMANDS[i]->name);
		print_fish_description(COMMANDS[i]->summary);
	}
	for (enum option_id id = 0; id < OPTION_COUNT; id++) {
		const struct option_descriptor *option = &OPTIONS[id];
		bool is_long = option->spelling[1] == '-';
		printf("complete -c truesector -n '__fish_seen_subcommand_from");
		for (size_t i = 0; COMMANDS[i]; i++)
			if (command_accepts_option(COMMANDS[i], id))
				printf(" %s", COMMANDS[i]->name);
		printf("' %s %s", is_long ? "-l" : "-s", option->spelling + 1 + is_long);
		if (option->value_name)
			printf(option->completion == COMPLETE_FILES ? " -r" : " -x");
		if (has_choices(option)) {
			printf(" -a '");
			print_choices(option);
			putchar('\'');
		}
		print_fish_description(option->summary);
	}
}
