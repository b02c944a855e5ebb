#include "cli/command.h"
#include "cli/test_session.h"

const struct command run_command = {
	.name = "run",
	.summary = "Time phybs's full pass matrix and the additional tests",
	.examples = "  truesector run /srv/media\n"
		    "  truesector run /srv/media --sustained 32G\n"
		    "  sudo truesector run --exact -r -w -t 16M --table /dev/sdb\n",
	.operand_name = "TARGET",
	.options = TEST_SESSION_OPTIONS | OPTION_BIT(EXACT) | OPTION_BIT(MIN_SIZE) |
		   OPTION_BIT(MAX_SIZE) | OPTION_BIT(PASS_SIZE) | OPTION_BIT(SYNC) |
		   OPTION_BIT(READ) | OPTION_BIT(WRITE) | OPTION_BIT(TABLE),
	.method = METHOD_ADAPTIVE,
	.execute = run_test_session,
};
