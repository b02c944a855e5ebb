#include "target/rejection.h"
#include "util/text.h"

void format_rejection(struct error *error, const struct target *target, const char *hint,
		      const char *cause_format, ...)
{
	char cause[700];
	TEXT_FORMAT_VARIADIC(cause, cause_format);
	char drive[128] = "";
	if (target->drive.name[0])
		drive_describe(&target->drive, drive, sizeof(drive));
	error_format_message(error, "cannot test %.500s%s%s%s: %s", target->path,
			     drive[0] ? " (" : "", drive, drive[0] ? ")" : "", cause);
	text_format(error->hint, sizeof(error->hint), "Nothing was written. %s", hint);
}
