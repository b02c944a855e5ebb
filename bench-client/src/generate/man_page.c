#include <ctype.h>
#include <string.h>

#include "generate/generate.h"

/* Prints `text` as mdoc source: capitalized, ending in a full stop, one sentence per line. */
static void print_sentences(const char *text)
{
	if (!text)
		return;
	putchar(toupper(*text));
	for (text++; *text; text++)
		fputs(*text == '-'			? "\\-"
		      : *text == ' ' && text[-1] == '.' ? "\n"
							: (char[]){ *text, '\0' },
		      stdout);
	puts(text[-1] == '.' ? "" : ".");
}

static void print_synopsis(void)
{
	for (size_t i = 0; COMMANDS[i]; i++)
		printf(".Nm\n.Cm %s\n.Op Ar OPTION...\n.Ar %s\n", COMMANDS[i]->name,
		       format_operand_usage(COMMANDS[i]).text);
}

static void print_commands(void)
{
	for (size_t i = 0; COMMANDS[i]; i++) {
		printf(".It Cm %s\n", COMMANDS[i]->name);
		print_sentences(COMMANDS[i]->summary);
		print_sentences(COMMANDS[i]->details);
	}
}

static void print_accepting_commands(enum option_id id)
{
	const char *prefix = ".Pq Cm";
	for (size_t i = 0; COMMANDS[i]; i++) {
		if (command_accepts_option(COMMANDS[i], id)) {
			printf("%s %s", prefix, COMMANDS[i]->name);
			prefix = " ,";
		}
	}
	putchar('\n');
}

static void print_test_selectors(void)
{
	puts(".Bl -tag -width sync_write");
	struct test_selector selector;
	for (unsigned i = 0; (selector = get_test_selector(i)).name; i++) {
		printf(".It Cm %s\n", selector.name);
		print_sentences(selector.summary);
	}
	puts(".El");
}

static void print_options(void)
{
	for (enum option_id id = 0; id < OPTION_COUNT; id++) {
		const struct option_descriptor *option = &OPTIONS[id];
		/* The Fl macro supplies the first dash. */
		printf(".It Fl %s%s", option->spelling[1] == '-' ? "\\" : "", option->spelling + 1);
		if (option->value_name)
			printf(" Ar %s", option->value_name);
		putchar('\n');
		if (!(COMMON_OPTIONS >> id & 1))
			print_accepting_commands(id);
		print_sentences(option->summary);
		print_sentences(option->details);
		if (option->completion == COMPLETE_TEST_NAMES)
			print_test_selectors();
	}
}

void print_man_page(FILE *template)
{
	char line[1024];
	while (fgets(line, sizeof line, template)) {
		if (strcmp(line, "@SYNOPSIS@\n") == 0)
			print_synopsis();
		else if (strcmp(line, "@COMMANDS@\n") == 0)
			print_commands();
		else if (strcmp(line, "@OPTIONS@\n") == 0)
			print_options();
		else
			fputs(line, stdout);
	}
}
