/* Detects that a workload timed something other than the drive. */
#include "benchmarks/workloads.h"

/* Another program's I/O is counted in bytes. Each this many are assumed to cost one access. */
constexpr double EXTERNAL_BYTES_PER_ACCESS = 16 * KIB;
constexpr double MAX_EXTERNAL_TIME_SHARE = 0.03;
/* A saturated USB 2 link carries about two thirds of its nominal payload. */
constexpr double MAX_LINK_UTILIZATION = 0.6;
/* No platter stores a write this quickly. */
constexpr uint64_t MIN_HDD_SYNC_WRITE_NS = MILLISECOND_NS;

const char *const BENCH_CAVEAT_NAMES[] = {
	[BENCH_UNWRITTEN_DATA] = "unwritten_data",
	[BENCH_CACHED_DATA] = "cached_data",
	[BENCH_PARTIAL_SURFACE] = "partial_surface",
	[BENCH_IGNORED_FLUSH] = "ignored_flush",
	[BENCH_OTHER_IO] = "other_io",
	[BENCH_LINK_LIMITED] = "link_limited",
};

static bool is_link_limited(const struct drive_traits *drive, const struct workload *workload,
			    const struct workload_result *result)
{
	double bytes_per_second = 1e9 * result->count / result->elapsed_ns * workload->size_bytes;
	if (drive->has_unqueued_link && workload->queue_depth == MAX_QUEUE_DEPTH)
		return true;
	return drive->link_limit_bytes_per_second &&
	       bytes_per_second > MAX_LINK_UTILIZATION * drive->link_limit_bytes_per_second;
}

uint64_t find_workload_caveats(const struct run_context *context, const struct workload *workload,
			       const struct workload_result *result)
{
	const struct drive_survey *survey = &context->survey;
	uint64_t caveats = 0;
	if (result->blank_count > result->issued_count / 8 && !survey->reads_blanks_from_medium)
		caveats |= BENCH_CAVEAT_BIT(UNWRITTEN_DATA);
	if (result->external_bytes / EXTERNAL_BYTES_PER_ACCESS * survey->access_ns >
	    MAX_EXTERNAL_TIME_SHARE * result->elapsed_ns)
		caveats |= BENCH_CAVEAT_BIT(OTHER_IO);
	if (is_link_limited(&context->io.request->drive, workload, result))
		caveats |= BENCH_CAVEAT_BIT(LINK_LIMITED);
	if (workload->operation == WORKLOAD_SYNC_WRITE && survey->is_hard_drive &&
	    result->latency.p50_ns < MIN_HDD_SYNC_WRITE_NS)
		caveats |= BENCH_CAVEAT_BIT(IGNORED_FLUSH);
	return caveats;
}

uint64_t collect_bench_caveats(const struct measurement *measurement)
{
	const struct benchmark_result *workloads = &measurement->results[BENCHMARK_WORKLOADS];
	const struct benchmark_result *zones = &measurement->results[BENCHMARK_ZONES];
	uint64_t caveats = 0;
	for (size_t i = 0; i < workloads->row_count; i++)
		caveats |= ((const struct workload_row *)workloads->rows)[i].caveats;
	for (size_t i = 0; i < zones->row_count; i++)
		caveats |= ((const struct zone_row *)zones->rows)[i].caveats;
	return caveats;
}
