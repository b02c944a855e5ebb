#include <stdlib.h>
#include <string.h>

#include "generate/generate.h"

int main(int argc, char **argv)
{
	const char *format = argc == 2 ? argv[1] : "";
	if (strcmp(format, "man") == 0) {
		print_man_page(stdin);
	} else if (strcmp(format, "bash") == 0) {
		print_bash_completion();
	} else if (strcmp(format, "zsh") == 0) {
		print_zsh_completion();
	} else if (strcmp(format, "fish") == 0) {
		print_fish_completion();
	} else {
		fputs("Usage: generate bash|zsh|fish, or generate man <TEMPLATE\n", stderr);
		return EXIT_FAILURE;
	}
	return fflush(stdout) || ferror(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
