#include "cli/test_session.h"

#include "benchmarks/benchmark.h"
#include "cli/confirm.h"
#include "cli/output/print.h"
#include "cli/output/progress.h"
#include "cli/output/terminal.h"
#include "cli/results.h"
#include "core/arithmetic.h"
#include "identify/link.h"
#include "util/units.h"

static bool needs_confirmation(const struct target *target)
{
	return target->access == DEVICE_REWRITE || target->access == DEVICE_DESTROY;
}

static int validate_request(const struct measure_request *request, const struct target *target,
			    struct error *error)
{
	if (measure_validate_request(request, target->logical_sector_bytes, error))
		return error->code;
	if (request->tests & TEST_SUSTAINED &&
	    (target->access == DEVICE_READ || request->read_only))
		return error_set(error, -EINVAL,
				 "the sustained test writes, so it needs a directory, --rewrite or "
				 "--destroy");
	return 0;
}

static void print_test_plan(const struct target *target, struct measure_requirements requirements)
{
	char description[160];
	drive_describe(&target->drive, description, sizeof description);
	if (needs_confirmation(target)) {
		print_write_warning(target);
		print_wrapped(stderr, STYLE_PLAIN, "The test writes at most %s.",
			      format_size(requirements.write_bytes).text);
	} else if (target->access == DEVICE_SCRATCH) {
		uint64_t area_bytes =
			min_i64(requirements.test_area_bytes, target->test_area_bytes);
		uint64_t scratch_bytes =
			min_i64(area_bytes + requirements.reserve_bytes, target->test_area_bytes);
		print_wrapped(stderr, STYLE_PLAIN,
			      "Testing /dev/%s (%s) through a scratch file of %s in %s. The test "
			      "writes at most %s, that file included. Your files are not touched.",
			      target->drive.name, description, format_size(scratch_bytes).text,
			      target->path,
			      format_size(area_bytes + requirements.write_bytes).text);
	} else {
		print_wrapped(stderr, STYLE_PLAIN, "Reading %s (%s). Nothing will be written.",
			      target->path, description);
		if (target->in_use)
			print_wrapped(stderr, STYLE_PLAIN,
				      "It is in use (%s), which may disturb the timings.",
				      target->usage_text);
	}
}

/* Everything that must succeed before the first write, ending with the user's confirmation. */
static enum exit_status prepare_test(const struct options *options, const struct target *target,
				     struct measure_requirements *requirements,
				     struct signer *signer)
{
	struct error error;
	if (validate_request(&options->request, target, &error)) {
		error_add_prefix(&error, "cannot test %s with these options", target->path);
		print_error_details(&error);
		return STATUS_USAGE;
	}
	if (prepare_signer(signer) != STATUS_OK)
		return STATUS_REJECTED;
	*requirements = measure_get_requirements(&options->request, target->access,
						 target->logical_sector_bytes);
	print_test_plan(target, *requirements);
	if (needs_confirmation(target) && !options->yes && !prompt_for_device_name(target))
		return STATUS_REJECTED;
	return STATUS_OK;
}

static void print_abort_message(const struct options *options, const struct target *target,
				const struct error *error, uint64_t written_bytes)
{
	const char *state = "Nothing was written";
	if (target->access == DEVICE_SCRATCH)
		state = "The scratch file is gone";
	else if (written_bytes && target->access == DEVICE_REWRITE)
		state = "Only bytes that had been read there were written back";
	else if (written_bytes)
		state = "Test data has been written over part of it";
	print_error("the test of %s stopped: %s.", target->path,
		    os_stop_signal ? "it was interrupted" : error->message);
	print_wrapped(stderr, STYLE_PLAIN, "%s. %s result was saved.", state,
		      options->request.method == METHOD_BENCH ? "No"
							      : "There is no verdict, and no");
}

static struct drive_traits get_drive_traits(const struct drive *drive)
{
	return (struct drive_traits){
		.capacity_bytes = drive->kernel.capacity_bytes,
		.rotation_rpm = drive->rotation_rpm,
		.link_limit_bytes_per_second = link_get_limit_bytes_per_second(&drive->link),
		.has_unqueued_link = text_is_one_of(drive->bridge.driver, "usb-storage umass"),
	};
}

static enum exit_status measure_target(const struct options *options, struct target *target,
				       struct measure_requirements requirements,
				       struct measurement *measurement)
{
	struct progress progress = {};
	struct target_request open_request = {
		.test_area_bytes = requirements.test_area_bytes,
		.reserve_bytes = requirements.reserve_bytes,
		.progress = options->quiet ? nullptr : progress_update_scratch_file,
		.context = &progress,
		.stop = &os_stop_signal,
	};
	struct device *device;
	struct error error = {};
	int result = target_open(target, &open_request, &device, &error);
	if (result) {
		progress_clear(&progress);
		if (result == -EINTR)
			print_abort_message(options, target, &error, 0);
		else
			print_error_details(&error);
		return result == -EIO ? STATUS_FAILED : STATUS_REJECTED;
	}

	struct measure_request request = options->request;
	request.progress = options->quiet ? nullptr : progress_update_measurement;
	request.context = &progress;
	request.stop = &os_stop_signal;
	request.drive = get_drive_traits(&target->drive);
	result = measure_drive(device, &request, measurement, &error);
	device->ops->close(device);
	progress_clear(&progress);
	if (!result)
		return STATUS_OK;
	print_abort_message(options, target, &error, measurement->written_bytes);
	return result == -ERANGE ? STATUS_REJECTED : STATUS_FAILED;
}

/* Names each test that was requested explicitly but that the target does not support. */
static void print_skipped_tests(FILE *stream, const struct measure_request *request,
				const struct report *report)
{
	for (unsigned i = 0; i < BENCHMARK_COUNT; i++) {
		const struct benchmark *benchmark = BENCHMARKS[i];
		const char *requirement = nullptr;
		if (benchmark->needs_whole_device && report->target.access == ACCESS_SCRATCH)
			requirement = "the whole device";
		else if (benchmark->needs_write &&
			 (report->target.access == ACCESS_READ || request->read_only))
			requirement = "to write";
		if (requirement && request->tests & 1U << i)
			print_wrapped(stream, STYLE_PLAIN, "The %s test was skipped: it needs %s.",
				      benchmark->name, requirement);
	}
}

/* Prints the report on one line, since there may be several. */
static void print_json_line(const struct report *report)
{
	json_t *json = report_to_json(report);
	json_dumpf(json, stdout, JSON_ENSURE_ASCII);
	putchar('\n');
	json_decref(json);
}

static void print_result(const struct options *options, const struct report *report,
			 const struct envelope *envelope)
{
	FILE *stream = options->message_stream;
	if (options->format == FORMAT_TEXT) {
		fputc('\n', stderr);
		print_report(stream, report);
	} else if (report->method == METHOD_BENCH) {
		print_json_line(report);
	} else {
		if (options->format == FORMAT_TABLE)
			print_table(stdout, report);
		else if (envelope->payload)
			fputs(envelope->payload, stdout);
		print_verdict(stream, report);
	}
	fputc('\n', stream);
	print_skipped_tests(stream, &options->request, report);
	if (report->target.access == ACCESS_READ && report->method != METHOD_BENCH)
		print_wrapped(stream, STYLE_PLAIN,
			      "For a write test, name a directory on this drive instead (ext4 or "
			      "XFS), or add --rewrite while nothing else uses it. Both keep your "
			      "data.");
}

static void print_upload_hint(const struct options *options, const struct report *report,
			      const char *path)
{
	if (options->upload || options->format != FORMAT_TEXT || !path[0] ||
	    report->drive.transport == DRIVE_TRANSPORT_VIRTUAL || !report->drive.model[0])
		return;
	print_wrapped(options->message_stream, STYLE_PLAIN,
		      "To share it with other owners of this drive (CC BY 4.0):");
	print_upload_command(options->message_stream, options, path);
}

enum exit_status test_target(const struct options *options, const char *path, struct server *server,
			     struct report *report)
{
	static struct target target;
	struct error error;
	struct measure_requirements requirements;
	struct signer signer;
	report->measurement = (struct measurement){};
	/* A closed pipe or a file size limit must not lose the result. */
	os_ignore_write_signals();
	if (target_inspect(path, options->access, &target, &error)) {
		print_error_details(&error);
		return STATUS_REJECTED;
	}
	enum exit_status status = prepare_test(options, &target, &requirements, &signer);
	if (status != STATUS_OK) {
		target_release(&target);
		return status;
	}

	report_init(report, &target.drive, &signer.key);
	if (!options->keeps_reported_model || !target.drive.model[0])
		report_override_identity(report, options->model, options->firmware);
	report_set_target(report, &target, &options->request);
	os_defer_stop_signals();
	status = measure_target(options, &target, requirements, &report->measurement);
	report->target.engine = report->measurement.engine;
	target_release(&target);
	if (status != STATUS_OK) {
		os_restore_stop_signals();
		return status;
	}

	struct signed_result result;
	status = sign_and_save_report(&signer, report, &result);
	if (os_stop_signal && result.path[0])
		print_error("the test had already finished; its result is in %s", result.path);
	os_restore_stop_signals();
	print_result(options, report, &result.envelope);
	print_saved_path(options, &result);
	status = merge_status(status, export_result(options, server, &result.envelope, result.path,
						    report->drive.model));
	print_upload_hint(options, report, result.path);
	envelope_free(&result.envelope);
	return status;
}

enum exit_status run_test_session(const struct options *options)
{
	static struct report report;
	struct server server = get_configured_server(options);
	return test_target(options, options->operands[0], &server, &report);
}
