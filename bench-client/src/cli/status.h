/* status.h: exit statuses, as docs/client.md lists them. */
#pragma once

enum exit_status : int {
	STATUS_OK,	      /* for any verdict */
	STATUS_USAGE,	      /* invalid command line */
	STATUS_REJECTED,      /* unusable target, file or key; nothing was written */
	STATUS_FAILED,	      /* the test was aborted, or its output could not be written */
	STATUS_SERVER_ERROR,  /* the server was unreachable, or rejected the request */
	STATUS_UNKNOWN_MODEL, /* lookup: the model is unknown or ambiguous */
	STATUS_WARNINGS,      /* audit: there is a warning */
};

/* Returns the first of the two statuses that is not STATUS_OK. */
static inline enum exit_status merge_status(enum exit_status earlier, enum exit_status later)
{
	return earlier != STATUS_OK ? earlier : later;
}
