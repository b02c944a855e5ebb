#include "cli/option_table.h"

#include "benchmarks/benchmark.h"
#include "core/probe.h"
#include "runner/measure.h"
#include "util/text.h"

static_assert(MEASURE_MAX_TIMEOUT_NS == 3600 * SECOND_NS &&
		      PROBE_DEFAULT_TIMEOUT_NS == 10 * SECOND_NS,
	      "update the description of --timeout");

/* clang-format off */
const struct option_descriptor OPTIONS[OPTION_COUNT] = {
	[OPTION_REWRITE] = { "--rewrite", .summary = "on a device, write back the existing data" },
	[OPTION_DESTROY] = { "--destroy", .summary = "on a device, write test data: its contents are lost",
		.details = "This option cannot be abbreviated." },
	[OPTION_YES] = { "--yes", .summary = "do not prompt for the device name (for scripts)",
		.details = "Every other check still applies." },
	[OPTION_EXACT] = { "--exact", .summary = "run every pass in full and in order, as phybs does",
		.details = "There is no probe, and by default no additional test. This can take hours." },
	[OPTION_TESTS] = { "--tests", "LIST", .summary = "the additional tests to run, separated by commas",
		.details = "The list replaces the default tests. Tests that the target does not support are skipped.",
		.completion = COMPLETE_TEST_NAMES },
	[OPTION_SUSTAINED] = { "--sustained", "SIZE", .summary = "add the sustained test, and write at most SIZE in it",
		.details = "SIZE is from 64M to 16T. Without this option, the sustained test writes at most 4G." },
	[OPTION_TIMEOUT] = { "--timeout", "SECONDS", .summary = "time limit of the probe's search, 1 to 3600 (default 10)",
		.details = "While it is undecided, the search continues for up to six times as long." },
	[OPTION_ENGINE] = { "--engine", "NAME", .summary = "queue requests with io_uring or threads",
		.details = "The default is io_uring where it is available.",
		.completion = COMPLETE_ENGINE_NAMES },
	[OPTION_MIN_SIZE] = { "-l", "MIN", .summary = "smallest request size (default 2 logical sectors)",
		.details = "It is a power of two from one logical sector to 1M." },
	[OPTION_MAX_SIZE] = { "-h", "MAX", .summary = "largest request size (default 16 logical sectors)",
		.details = "It is a power of two from one logical sector to 1M." },
	[OPTION_PASS_SIZE] = { "-t", "TOTAL", .summary = "maximum bytes transferred per pass (default 128M)" },
	[OPTION_SYNC] = { "-s", .summary = "flush after every write of a pass" },
	[OPTION_READ] = { "-r", .summary = "time reads; with -w, the same as --rewrite" },
	[OPTION_WRITE] = { "-w", .summary = "without -r, the same as --destroy" },
	[OPTION_JSON] = { "--json", .summary = "print only JSON on standard output" },
	[OPTION_TABLE] = { "--table", .summary = "print only the table of passes, as phybs does" },
	[OPTION_OUTPUT] = { "--output", "FILE", .summary = "copy the signed result to a file, a directory or -",
		.details = "A FILE of - is standard output. With several results, FILE must be a directory or -.",
		.completion = COMPLETE_FILES },
	[OPTION_UPLOAD] = { "--upload", .summary = "publish the result on the server, under CC BY 4.0",
		.details = "With list, this publishes the identity that each drive reports." },
	[OPTION_LOOKUP] = { "--lookup", .summary = "also query the server about the model, without uploading",
		.details = "With audit, this sends each drive's model, firmware version and capacity. With bench, it sends the model, the capacity and the measured rates." },
	[OPTION_PHYSICAL_SECTOR_SIZE] = { "--physical-sector-size", "BYTES",
		.summary = "audit against this physical size instead of the known one",
		.details = "It is a power of two from 512 to 64K." },
	[OPTION_SERVER] = { "--server", "URL", .summary = "the server (TRUESECTOR_SERVER, or " DEFAULT_SERVER_URL ")",
		.details = "If it responds with a Retry-After of two minutes or less, the request is retried." },
	[OPTION_MODEL] = { "--model", "MODEL", .summary = "the model on the label, if a USB bridge hides it",
		.details = "It replaces the reported model, and the result marks the identity as typed. With several targets of bench, it applies only to those that report none." },
	[OPTION_FIRMWARE] = { "--firmware", "NAME", .summary = "the firmware version on the label",
		.details = "Except with lookup, it needs --model." },
	[OPTION_QUIET] = { "--quiet", .summary = "do not show progress" },
	[OPTION_HELP] = { "--help", .summary = "show help" },
	[OPTION_VERSION] = { "--version", .summary = "show the version" },
};
/* clang-format on */

struct test_selector get_test_selector(unsigned index)
{
	for (unsigned i = 0; i < BENCHMARK_COUNT; i++)
		if (!BENCHMARKS[i]->is_bench_only && index-- == 0)
			return (struct test_selector){ BENCHMARKS[i]->name, BENCHMARKS[i]->help,
						       1U << i };
	unsigned default_tests = 0;
	for (unsigned i = 0; i < BENCHMARK_COUNT; i++)
		default_tests |= (unsigned)BENCHMARKS[i]->is_default << i;
	const struct test_selector groups[] = {
		{ "usual", "the default tests of the command", TESTS_DEFAULT },
		{ "all", "every test except sustained", default_tests },
		{ "none", "no additional test", 0 },
	};
	return index < ARRAY_LENGTH(groups) ? groups[index] : (struct test_selector){};
}
