#include "cli/command.h"
#include "cli/results.h"

static enum exit_status execute_upload(const struct options *options)
{
	return process_result_files(options, upload_result);
}

const struct command upload_command = {
	.name = "upload",
	.summary = "Publish saved results on the server, under CC BY 4.0",
	.details = "A result is stored once, however often it is sent.",
	.examples = "  truesector upload ~/.local/state/truesector/*.json\n",
	.operand_name = "FILE",
	.operand_repeats = true,
	.uses_server = true,
	.execute = execute_upload,
};
