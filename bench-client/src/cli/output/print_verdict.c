#include <inttypes.h>

#include "cli/output/print.h"
#include "cli/output/print_audit.h"
#include "cli/output/terminal.h"
#include "util/text.h"
#include "util/units.h"

constexpr unsigned LAYOUT_FINDINGS = 1U << FINDING_MISALIGNED_PARTITION |
				     1U << FINDING_MISALIGNED_VOLUME |
				     1U << FINDING_BLOCK_SIZE_TOO_SMALL |
				     1U << FINDING_ASHIFT_TOO_SMALL | 1U << FINDING_UNCHECKED;
constexpr unsigned SHINGLING_FINDINGS = 1U << FINDING_HOST_MANAGED | 1U << FINDING_SHINGLED;

static uint64_t get_collapse_bytes(const struct report *report)
{
	return report->measurement.results[BENCHMARK_SUSTAINED].finding;
}

static void print_layout_advice(FILE *stream, const struct report *report,
				const struct audit *audit)
{
	const struct sector_geometry *geometry = &audit->drives[0].geometry;
	uint32_t logical_bytes = report->drive.logical_sector_bytes;
	uint32_t offset_bytes = report->measurement.verdict.aligned_offset_bytes;
	fputc('\n', stream);
	if (offset_bytes)
		print_field(
			stream, "What to do",
			"Start new partitions %u bytes past a multiple of 1 MiB, as at sector %" PRIu64
			". Or remove the drive's Windows XP jumper, if it has one: that moves every "
			"address, so back up first and repartition.",
			offset_bytes, (MIB + offset_bytes) / logical_bytes);
	else
		print_field(stream, "What to do", "Start new partitions at a multiple of 1 MiB.");
	if (findings_include(&audit->findings, SHINGLING_FINDINGS) ||
	    (get_collapse_bytes(report) && report->drive.rotation_rpm != 0))
		print_field(stream, "", "Do not use the drive in a ZFS pool or an array.");
	else
		print_field(stream, "", "Make ZFS pools with ashift=%u%s",
			    geometry_get_advised_ashift(geometry, logical_bytes),
			    geometry->physical_bytes > 512
				    ? "; it cannot be changed later."
				    : " all the same: a replacement drive will need it.");
}

static void print_advice(FILE *stream, const struct report *report, const struct audit *audit)
{
	const struct report_target *target = &report->target;
	enum outcome outcome = report->measurement.verdict.outcome;
	/* The verdict already states whether the drive misreports. */
	unsigned codes = CHECKED_FINDINGS;
	if (outcome == OUTCOME_PENALTY)
		codes &= ~(1U << FINDING_MISREPORTED_SECTOR_SIZE);
	print_findings(stream, &audit->findings, codes);
	if (outcome == OUTCOME_PENALTY && (target->filesystem[0] || target->start_bytes) &&
	    !findings_include(&audit->findings, LAYOUT_FINDINGS)) {
		fputc('\n', stream);
		/* A saved report does not record block sizes. */
		print_wrapped(stream, STYLE_GOOD, "This %s is aligned%s.",
			      target->filesystem[0] ? "filesystem" : "partition",
			      audit->topology.nodes.count ? ", so there is nothing to move" : "");
	}
	if (outcome != OUTCOME_INCONCLUSIVE)
		print_layout_advice(stream, report, audit);
}

void print_verdict(FILE *stream, const struct report *report)
{
	const struct verdict *verdict = &report->measurement.verdict;
	char text[2 * VERDICT_MESSAGE_BYTES];
	verdict_format_message(verdict, report->drive.logical_sector_bytes,
			       report->drive.physical_sector_bytes, text);
	uint64_t collapse_bytes = get_collapse_bytes(report);
	if (collapse_bytes)
		text_append(
			text, sizeof text, " Sustained writes collapsed after %s, as on %s.",
			format_size(collapse_bytes).text,
			report->drive.rotation_rpm > 0 ? "a shingled (SMR) drive"
			: report->drive.rotation_rpm == 0
				? "flash that has filled its cache"
				: "a shingled (SMR) drive, or on flash that has filled its cache");
	fputc('\n', stream);
	print_wrapped(stream,
		      verdict->outcome == OUTCOME_NO_PENALTY && !collapse_bytes ? STYLE_GOOD
										: STYLE_CAUTION,
		      "%s", text);
	struct audit audit;
	if (audit_collect_report(report, &audit) == 0 && audit_check(&audit, 0) == 0)
		print_advice(stream, report, &audit);
	else
		print_error("the advice is omitted: out of memory.");
	audit_free(&audit);
}
