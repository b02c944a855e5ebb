/* Finding each drive's saved results. A result names its drive by a keyed hash of the serial
 * number, so it is matched with the key that is stored beside it. */
#include "audit/internal.h"
#include "report/store.h"
#include "util/text.h"
#include <stdlib.h>
#include <string.h>

struct search {
	struct audit *audit;
	/* One for each drive; empty without a serial number. */
	char (*unit_ids)[UNIT_ID_DIGITS + 1];
	struct report *report; /* a buffer */
};

void audit_add_probe(struct audited_drive *drive, const struct report *report)
{
	struct probe_summary *probe = &drive->probe;
	const struct measurement *measurement = &report->measurement;
	if (measurement->results[BENCHMARK_SUSTAINED].finding)
		probe->collapse_after_bytes = measurement->results[BENCHMARK_SUSTAINED].finding;
	if (measurement->verdict.outcome == OUTCOME_INCONCLUSIVE ||
	    strcmp(report->measured_at, probe->measured_at) < 0)
		return;
	probe->verdict = measurement->verdict;
	SET_TEXT(probe->measured_at, "%s", report->measured_at);
}

/* A drive that has been reformatted, or a namespace beside the measured one, does not match. */
static bool has_same_format(const struct drive *left, const struct drive *right)
{
	return left->capacity_bytes == right->capacity_bytes &&
	       left->logical_sector_bytes == right->logical_sector_bytes;
}

static void load_result(void *context, const char *path)
{
	const struct search *search = context;
	struct report *report = search->report;
	struct envelope envelope = {};
	struct error error;
	bool is_valid = store_load_result(path, &envelope, &error) == 0 &&
			report_parse(envelope.payload, envelope.payload_bytes, report, &error) == 0;
	envelope_free(&envelope);
	for (size_t i = 0; is_valid && report->unit_id[0] && i < search->audit->drive_count; i++) {
		struct audited_drive *drive = &search->audit->drives[i];
		if (strcmp(report->unit_id, search->unit_ids[i]) == 0 &&
		    has_same_format(&report->drive, &drive->drive))
			audit_add_probe(drive, report);
	}
}

/* `home` is nullptr for the current user. */
static void load_user_results(struct search *search, const char *home)
{
	char results_directory[PATH_MAX];
	struct key key;
	struct error error;
	if (get_user_directory(home, DIRECTORY_RESULTS, results_directory, &error) ||
	    key_load(home, &key, &error))
		return;
	for (size_t i = 0; i < search->audit->drive_count; i++)
		if (search->audit->drives[i].drive.serial[0])
			key_derive_unit_id(&key, search->audit->drives[i].drive.serial,
					   search->unit_ids[i]);
	sodium_memzero(&key, sizeof(key));
	os_visit_regular_files(results_directory, load_result, search);
}

void load_saved_probes(struct audit *audit)
{
	struct search search = { audit, calloc(audit->drive_count + 1, sizeof(*search.unit_ids)),
				 malloc(sizeof(*search.report)) };
	audit->findings.is_incomplete |= !search.unit_ids || !search.report;
	char home[PATH_MAX];
	if (search.unit_ids && search.report) {
		load_user_results(&search, nullptr);
		/* A directory is probed without sudo, and audited with it. */
		if (os_get_sudo_user_home(home))
			load_user_results(&search, home);
	}
	free(search.unit_ids);
	free(search.report);
}
