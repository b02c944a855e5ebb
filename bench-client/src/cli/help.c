#include "cli/help.h"

#include <stdio.h>

static constexpr char TARGET_HELP[] =
	"What is written depends on TARGET:\n"
	"  a directory          only a scratch file, deleted afterwards; needs no root\n"
	"  a device             nothing: read tests, which cannot show the sector size\n"
	"  a device, --rewrite  the existing data\n"
	"  a device, --destroy  test data\n";

static void print_overview(void)
{
	puts("Usage: truesector COMMAND [OPTION...]\n"
	     "Find out a drive's true sector size, whatever it reports.\n\nCommands:");
	for (size_t i = 0; COMMANDS[i]; i++)
		printf("  %-9s %s\n", COMMANDS[i]->name, COMMANDS[i]->summary);
	printf("\n%s\n", TARGET_HELP);
	puts("Examples:\n"
	     "  sudo truesector audit                    check this machine's storage\n"
	     "  truesector probe /srv/media              test the drive under a directory\n"
	     "  sudo truesector run /dev/sdb --rewrite   test a drive that is not in use\n\n"
	     "Nothing leaves this machine without upload, withdraw, lookup or their options.\n"
	     "More: truesector COMMAND --help, or man truesector");
}

static void print_option(const struct option_descriptor *option)
{
	constexpr int SUMMARY_COLUMN = 21;
	int column =
		printf("  %s %s", option->spelling, option->value_name ? option->value_name : "");
	if (column >= SUMMARY_COLUMN) {
		putchar('\n');
		column = 0;
	}
	printf("%*s%s\n", SUMMARY_COLUMN - column, "", option->summary);
}

void print_help(const struct command *command)
{
	if (!command) {
		print_overview();
		return;
	}
	printf("Usage: truesector %s [OPTION...] %s\n%s.\n\n", command->name,
	       format_operand_usage(command).text, command->summary);
	if (command->details)
		printf("%s\n\n", command->details);
	if (command_accepts_option(command, OPTION_REWRITE))
		puts(TARGET_HELP);
	printf("Examples:\n%s\nOptions:\n", command->examples);
	for (enum option_id id = 0; id < OPTION_COUNT; id++)
		if (command_accepts_option(command, id))
			print_option(&OPTIONS[id]);
	if (!command_accepts_option(command, OPTION_TESTS))
		return;
	puts("Sizes take K, M, G or T, in powers of 1024.\n\nTests:");
	struct test_selector selector;
	for (unsigned i = 0; (selector = get_test_selector(i)).name; i++)
		printf("  %-11s %s\n", selector.name, selector.summary);
}
