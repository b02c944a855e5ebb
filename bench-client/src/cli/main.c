#include <locale.h>
#include <sodium.h>

#include "cli/help.h"
#include "cli/output/terminal.h"
#include "net/http.h"
#include "os/os.h"
#include "util/version.h"

int main(int argc, char **argv)
{
	if (os_reserve_standard_streams() || sodium_init() < 0) {
		print_error("cannot start without /dev/null and a source of random numbers.");
		return STATUS_REJECTED;
	}
	setlocale(LC_CTYPE, "");
	/* Keeps lines whole and in order when both streams go to one file. */
	setvbuf(stdout, nullptr, _IOLBF, 0);
	setvbuf(stderr, nullptr, _IOLBF, 0);

	struct options options;
	struct error error;
	if (options_parse(argc, argv, &options, &error)) {
		print_error_details(&error);
		print_line(stderr, "Try: truesector %s%s--help",
			   options.command ? options.command->name : "",
			   options.command ? " " : "");
		return STATUS_USAGE;
	}
	enum exit_status status = STATUS_OK;
	if (options.version)
		printf("truesector " CLIENT_VERSION " (verdict rule %u%s)\n", verdict_rule_version,
		       http_is_available ? "" : ", no network code");
	else if (options.help)
		print_help(options.command);
	else
		status = options.command->execute(&options);
	if (fflush(stdout) || ferror(stdout)) {
		print_error("standard output could not be written.");
		return merge_status(status, STATUS_FAILED);
	}
	return status;
}
