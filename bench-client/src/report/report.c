#include "report/report.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

#include "os/os.h"
#include "util/version.h"

void report_init(struct report *report, const struct drive *drive, const struct key *key)
{
	memset(report, 0, sizeof *report);
	report->format = REPORT_FORMAT;
	report->method = METHOD_IDENTITY;
	time_t now = time(nullptr);
	strftime(report->measured_at, sizeof report->measured_at, "%Y-%m-%dT%H:%M:%SZ",
		 gmtime(&now));
	report->client = (struct report_client){ CLIENT_VERSION, os_get_version() };
	report->drive = *drive;
	report->identity_source = drive->hidden_by_bridge ? IDENTITY_BRIDGE : IDENTITY_DRIVE;
	if (key && drive->serial[0])
		key_derive_unit_id(key, drive->serial, report->unit_id);
}

void report_override_identity(struct report *report, const char *model, const char *firmware)
{
	if (model)
		snprintf(report->drive.model, sizeof report->drive.model, "%s", model);
	if (firmware)
		snprintf(report->drive.firmware, sizeof report->drive.firmware, "%s", firmware);
	if (model || firmware)
		report->identity_source = IDENTITY_TYPED;
}

void report_set_target(struct report *report, const struct target *target,
		       const struct measure_request *request)
{
	static const enum report_access ACCESS[] = {
		[DEVICE_READ] = ACCESS_READ,
		[DEVICE_SCRATCH] = ACCESS_SCRATCH,
		[DEVICE_REWRITE] = ACCESS_REWRITE,
		[DEVICE_DESTROY] = ACCESS_DESTROY,
	};
	report->method = request->method;
	report->target = (struct report_target){
		.access = ACCESS[target->access],
		.in_use = target->in_use,
		.synchronous = request->synchronous,
		.start_bytes = target->start_bytes,
	};
	memcpy(report->target.device_name, target->name, sizeof target->name);
	snprintf(report->target.filesystem, sizeof report->target.filesystem, "%s",
		 target->filesystem);
}
