#include "cli/command.h"
#include "cli/test_session.h"

const struct command probe_command = {
	.name = "probe",
	.summary = "Find the true write unit and its alignment, in seconds",
	.examples = "  truesector probe /srv/media --upload\n"
		    "  sudo truesector probe /dev/sdb --rewrite\n",
	.operand_name = "TARGET",
	.options = TEST_SESSION_OPTIONS,
	.method = METHOD_PROBE,
	.execute = run_test_session,
};
