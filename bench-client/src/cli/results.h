/* results.h: signing, saving, exporting and loading results. Each function prints its own errors.
 */
#pragma once
#include "cli/remote.h"
#include "report/files.h"
#include "report/report.h"

/* Prepared before a test, so that no test runs whose result cannot be saved. */
struct signer {
	struct key key;
	char results_directory[PATH_MAX];
};

struct signed_result {
	struct envelope envelope; /* has no payload if signing failed */
	char path[PATH_MAX];	  /* empty if saving failed */
};

[[nodiscard]] enum exit_status prepare_signer(struct signer *signer);
/* The caller must call envelope_free() on result->envelope, even after a failure. */
[[nodiscard]] enum exit_status sign_and_save_report(const struct signer *signer,
						    const struct report *report,
						    struct signed_result *result);
/* Prints where `result` was saved, if it was. */
void print_saved_path(const struct options *options, const struct signed_result *result);
/* Carries out --output and --upload. `path` is the file that holds `envelope`, "-" or empty. */
[[nodiscard]] enum exit_status export_result(const struct options *options, struct server *server,
					     const struct envelope *envelope, const char *path,
					     const char *model);

typedef enum exit_status result_handler(const struct options *options, struct server *server,
					const struct envelope *envelope, const char *path);

/* Loads and verifies each operand, and passes it to `handler`. Returns the first failure. Skips the
 * remaining operands once the server is unavailable. */
[[nodiscard]] enum exit_status process_result_files(const struct options *options,
						    result_handler *handler);
/* Prints why the file at `path` cannot be used, and returns STATUS_REJECTED. */
[[nodiscard]] enum exit_status reject_result_file(const char *path, struct error *error);
