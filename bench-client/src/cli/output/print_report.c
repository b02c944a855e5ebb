#include "cli/output/print.h"
#include "cli/output/print_bench.h"
#include "cli/output/terminal.h"
#include "util/text.h"
#include "util/units.h"

static const char *const TRANSPORT_LABELS[] = {
	[DRIVE_TRANSPORT_UNKNOWN] = "",		[DRIVE_TRANSPORT_SATA] = "SATA ",
	[DRIVE_TRANSPORT_SAS] = "SAS ",		[DRIVE_TRANSPORT_NVME] = "NVMe ",
	[DRIVE_TRANSPORT_USB] = "USB ",		[DRIVE_TRANSPORT_MMC] = "MMC ",
	[DRIVE_TRANSPORT_VIRTUAL] = "virtual ",
};
static const char *const CACHE_LABELS[] = {
	[DRIVE_CACHE_UNKNOWN] = "",
	[DRIVE_CACHE_OFF] = ", write cache off",
	[DRIVE_CACHE_ON] = ", write cache on",
};
static const char *const ZONED_LABELS[] = {
	[DRIVE_ZONED_UNDECLARED] = "",
	[DRIVE_ZONED_DRIVE_MANAGED] = ", shingled (drive-managed)",
	[DRIVE_ZONED_HOST_AWARE] = ", zoned (host-aware)",
	[DRIVE_ZONED_HOST_MANAGED] = ", zoned (host-managed)",
};
static const char *const METHOD_LABELS[] = {
	[METHOD_EXACT] = "Exact run", [METHOD_ADAPTIVE] = "Run",	   [METHOD_PROBE] = "Probe",
	[METHOD_BENCH] = "Benchmark", [METHOD_IDENTITY] = "Nothing timed",
};
static const char *const ACCESS_LABELS[] = {
	[ACCESS_UNKNOWN] = "",
	[ACCESS_READ] = ", reading only",
	[ACCESS_SCRATCH] = " in a scratch file",
	[ACCESS_REWRITE] = ", rewriting the existing data",
	[ACCESS_DESTROY] = ", writing test data",
};

static void print_drive_identity(FILE *stream, const struct report *report)
{
	const struct drive *drive = &report->drive;
	const char *placeholder = report->identity_source == IDENTITY_BRIDGE
					  ? "Hidden by its USB bridge (name it with --model)"
					  : "No model reported";
	print_field(stream, "Drive", "%s%s%s%s", drive->model[0] ? drive->model : placeholder,
		    drive->firmware[0] ? ", firmware " : "", drive->firmware,
		    report->identity_source == IDENTITY_TYPED ? " (as typed)" : "");
	char rotation[32] = "";
	if (drive->rotation_rpm > 0)
		text_format(rotation, sizeof rotation, ", %d rpm", drive->rotation_rpm);
	print_field(stream, "", "%s%s%s%s%s%s%s",
		    drive->capacity_bytes ? format_capacity(drive->capacity_bytes).text : "",
		    drive->capacity_bytes ? " " : "", TRANSPORT_LABELS[drive->transport],
		    drive->rotation_rpm == 0 ? "solid-state drive" : "drive", rotation,
		    CACHE_LABELS[drive->write_cache], ZONED_LABELS[drive->zoned]);
}

static void print_sector_sizes(FILE *stream, const char *label, const char *source,
			       uint32_t logical_bytes, uint32_t physical_bytes,
			       int64_t offset_bytes)
{
	char physical[32] = "physical size not reported", offset[64] = "";
	if (physical_bytes)
		text_format(physical, sizeof physical, "%u physical", physical_bytes);
	if (offset_bytes > 0)
		text_format(offset, sizeof offset, ", aligned at byte %u", (unsigned)offset_bytes);
	print_field(stream, label, "%s %u bytes logical, %s%s", source, logical_bytes, physical,
		    offset);
}

static void print_reported_sector_sizes(FILE *stream, const struct report *report)
{
	const struct drive *drive = &report->drive;
	const struct drive_kernel_view *kernel = &drive->kernel;
	const struct drive_bridge *bridge = &drive->bridge;
	const char *label = "Sectors";
	if (drive->physical_sector_bytes || !kernel->logical_sector_bytes) {
		print_sector_sizes(stream, label, "The drive reports", drive->logical_sector_bytes,
				   drive->physical_sector_bytes, drive->alignment_offset_bytes);
		label = "";
	}
	if (kernel->logical_sector_bytes &&
	    (kernel->logical_sector_bytes != drive->logical_sector_bytes ||
	     kernel->physical_sector_bytes != drive->physical_sector_bytes))
		print_sector_sizes(stream, label, "The kernel sees", kernel->logical_sector_bytes,
				   kernel->physical_sector_bytes, kernel->alignment_offset_bytes);
	if (bridge->logical_sector_bytes) {
		print_sector_sizes(stream, "", "The USB bridge claims",
				   bridge->logical_sector_bytes, bridge->physical_sector_bytes, 0);
		print_field(stream, "Bridge", "%s %s (USB %s, %s)", bridge->vendor, bridge->product,
			    bridge->usb_id, bridge->driver);
	}
}

static void print_nvme_formats(FILE *stream, const struct drive_nvme *nvme)
{
	static const char *const PERFORMANCE_LABELS[] = { "best", "better", "good", "degraded" };
	for (size_t i = 0; i < nvme->lba_format_count; i++) {
		const struct drive_lba_format *format = &nvme->lba_formats[i];
		print_field(stream, i ? "" : "Formats", "%u + %u bytes, speed rated \"%s\"%s",
			    format->data_bytes, format->metadata_bytes,
			    PERFORMANCE_LABELS[format->relative_performance % 4],
			    format->in_use ? ", in use" : "");
	}
	if (nvme->preferred_write_bytes)
		print_field(stream, "", "The drive prefers writes of %s",
			    format_size(nvme->preferred_write_bytes).text);
}

static void print_heading(FILE *stream, const struct report *report)
{
	const struct report_target *target = &report->target;
	print_drive_identity(stream, report);
	print_reported_sector_sizes(stream, report);
	print_nvme_formats(stream, &report->drive.nvme);
	print_field(stream, "Test", "%s%s%s%s%s%s%s%s", METHOD_LABELS[report->method],
		    ACCESS_LABELS[target->access], target->filesystem[0] ? " on " : "",
		    target->filesystem,
		    target->in_use && target->access == ACCESS_READ ? ", while in use" : "",
		    target->synchronous ? ", flushing every write" : "",
		    report->measured_at[0] ? ", " : "", report->measured_at);
	if (target->engine)
		print_field(stream, "Engine", "%s", ENGINE_NAMES[target->engine]);
}

void print_report(FILE *stream, const struct report *report)
{
	print_heading(stream, report);
	if (report->method == METHOD_IDENTITY)
		return;
	if (report->method == METHOD_BENCH) {
		print_bench_result(stream, report);
		return;
	}
	if (report->measurement.pass_count) {
		fputc('\n', stream);
		print_table(stream, report);
	}
	print_additional_tests(stream, &report->measurement);
	print_verdict(stream, report);
}
