#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/output/print_bench.h"
#include "cli/output/terminal.h"
#include "cli/remote.h"
#include "cli/test_session.h"
#include "report/store.h"
#include "target/expansion.h"

/* Prints how the drive compares with others of its model. Sends only its model and the metrics. */
static enum exit_status look_up_comparison(const struct options *options, struct server *server,
					   const struct report *report)
{
	if (!report->drive.model[0]) {
		print_error("/dev/%s reports no model to compare it with. Name one with --model.",
			    report->drive.name);
		return STATUS_UNKNOWN_MODEL;
	}
	struct metric_query metrics[METRIC_COUNT];
	size_t metric_count = 0;
	for (size_t i = 0; i < METRIC_COUNT; i++) {
		struct metric metric = find_metric(&report->measurement, &METRICS[i]);
		/* With any other caveat, the figure says little about the drive. */
		if (metric.value && !(metric.caveats & ~BENCH_CAVEAT_BIT(LINK_LIMITED)))
			metrics[metric_count++] =
				(struct metric_query){ METRICS[i].name, metric.value };
	}
	if (!metric_count) {
		print_wrapped(options->message_stream, STYLE_PLAIN,
			      "Every figure has a caveat, so none is compared with other drives.");
		return STATUS_OK;
	}
	struct server_response response;
	struct error error;
	int code = server_compare_metrics(server, report->drive.model, report->drive.capacity_bytes,
					  metrics, metric_count, &response, &error);
	if (code) {
		error_add_prefix(&error, "cannot compare %s with other drives",
				 report->drive.model);
		print_request_error(server, &response, &error);
	} else {
		print_comparison(options->message_stream, response.body, &report->drive);
	}
	json_decref(response.body);
	return code == -ENOENT ? STATUS_UNKNOWN_MODEL : code ? STATUS_SERVER_ERROR : STATUS_OK;
}

static struct bench_summary summarize_report(const struct report *report)
{
	struct bench_summary summary = { .capacity_bytes = report->drive.capacity_bytes };
	text_format(summary.name, sizeof summary.name, "%s", report->drive.name);
	text_format(summary.model, sizeof summary.model, "%s", report->drive.model);
	for (size_t i = 0; i < METRIC_COUNT; i++)
		summary.metrics[i] = find_metric(&report->measurement, &METRICS[i]);
	return summary;
}

/* A target that fails does not stop the others. */
static enum exit_status measure_targets(const struct options *options,
					const struct path_list *targets,
					struct bench_summary *summaries)
{
	static struct report report;
	struct server server = get_configured_server(options);
	struct options target_options = *options;
	target_options.keeps_reported_model = targets->count > 1;
	enum exit_status status = STATUS_OK;
	size_t summary_count = 0;
	for (size_t i = 0; i < targets->count; i++) {
		if (i > 0)
			fputc('\n', stderr);
		status = merge_status(
			status, test_target(&target_options, targets->paths[i], &server, &report));
		if (!report.measurement.results[BENCHMARK_WORKLOADS].row_count)
			continue;
		summaries[summary_count++] = summarize_report(&report);
		if (options->lookup && !options->upload)
			status =
				merge_status(status, look_up_comparison(options, &server, &report));
	}
	if (summary_count > 1) {
		fputc('\n', options->message_stream);
		print_bench_summary(options->message_stream, summaries, summary_count);
	}
	return status;
}

static enum exit_status execute_bench(const struct options *options)
{
	struct path_list targets = {}, unread = {};
	struct bench_summary *summaries = nullptr;
	struct error error;
	enum exit_status status = STATUS_OK;
	for (size_t i = 0; i < options->operand_count && status == STATUS_OK; i++)
		if (target_expand(options->operands[i], options->access, &targets, &unread,
				  &error)) {
			print_error_details(&error);
			status = STATUS_REJECTED;
		}
	if (status == STATUS_OK && targets.count > 1 && options->output_path &&
	    !store_accepts_several_results(options->output_path)) {
		print_error("there are %zu targets, so --output must be a directory or -.",
			    targets.count);
		status = STATUS_USAGE;
	}
	if (status == STATUS_OK) {
		summaries = calloc(targets.count + 1, sizeof *summaries);
		status = summaries ? measure_targets(options, &targets, summaries) : STATUS_FAILED;
		for (size_t i = 0; i < unread.count; i++) {
			print_error(
				"%s may be a pool member, but was skipped: its ZFS label could not be read.",
				unread.paths[i]);
			status = merge_status(status, STATUS_FAILED);
		}
	}
	free(summaries);
	path_list_free(&targets);
	path_list_free(&unread);
	return status;
}

const struct command bench_command = {
	.name = "bench",
	.summary = "Measure speed, and compare it with other drives of the model",
	.details = "A device is only read, even while it is in use. A directory on ext4 or XFS\n"
		   "adds writes to a scratch file, and --destroy adds writes to the device.\n"
		   "A directory on ZFS, btrfs or RAID, or the name of a ZFS pool, stands for\n"
		   "reads of its member drives.",
	.examples = "  truesector bench /srv/media --upload\n"
		    "  sudo truesector bench /dev/sdb --lookup\n"
		    "  sudo truesector bench tank\n",
	.operand_name = "TARGET",
	.operand_repeats = true,
	.options = OPTION_BIT(DESTROY) | OPTION_BIT(YES) | OPTION_BIT(ENGINE) | OPTION_BIT(LOOKUP) |
		   OPTION_BIT(QUIET) | EXPORT_OPTIONS | IDENTITY_OPTIONS,
	.method = METHOD_BENCH,
	.execute = execute_bench,
};
