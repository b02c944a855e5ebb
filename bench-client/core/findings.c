/* Derives the findings of the boundaries and sustained benchmarks. */
#include "core/arithmetic.h"
#include "core/verdict.h"

constexpr uint64_t MIN_BOUNDARY_READS = 5;
constexpr int64_t MIN_CROSSING_NS = 10 * MICROSECOND_NS;

constexpr size_t BASELINE_INTERVALS = 5;
constexpr size_t COLLAPSED_INTERVALS = 4;
constexpr uint64_t COLLAPSE_SLOWDOWN_PERCENT = 400;

struct crossing {
	uint64_t boundary_bytes;
	int64_t extra_ns; /* across_ns minus the greater of before_ns and after_ns */
};

struct crossings {
	struct crossing rows[MAX_BOUNDARIES];
	size_t count;
	int64_t min_step_ns; /* the smallest difference in extra_ns that noise does not explain */
};

static void compute_crossings(const struct boundary *rows, size_t count,
			      struct crossings *crossings)
{
	int64_t noise_sum_ns = 0, read_times_ns[MAX_BOUNDARIES];
	size_t valid_count = 0;
	for (size_t i = 0; i < count && i < MAX_BOUNDARIES; i++) {
		const struct boundary *row = &rows[i];
		if (row->count < MIN_BOUNDARY_READS || row->before_ns > MAX_ELAPSED_NS ||
		    row->across_ns > MAX_ELAPSED_NS || row->after_ns > MAX_ELAPSED_NS)
			continue;
		int64_t before_ns = row->before_ns, after_ns = row->after_ns;
		int64_t read_ns = read_times_ns[valid_count] = max_i64(before_ns, after_ns);
		crossings->rows[valid_count++] =
			(struct crossing){ row->boundary_bytes, (int64_t)row->across_ns - read_ns };
		noise_sum_ns += abs_i64(before_ns - after_ns);
	}
	crossings->count = valid_count;
	crossings->min_step_ns =
		max_i64(4 * (noise_sum_ns / max_i64(valid_count, 1)),
			max_i64(compute_median(read_times_ns, valid_count) / 20, MIN_CROSSING_NS));
}

/* Every odd multiple of a size from the block size up is a block boundary, and none of a smaller
 * size is. So extra_ns must step up at the block size, and stay up. */
static bool has_step_at(const struct crossings *crossings, uint64_t boundary_bytes)
{
	int64_t max_below_ns = 0, min_above_ns = INT64_MAX;
	size_t above_count = 0;
	bool has_half_size = false;
	for (size_t i = 0; i < crossings->count; i++) {
		const struct crossing *row = &crossings->rows[i];
		if (row->boundary_bytes < boundary_bytes) {
			max_below_ns = max_i64(max_below_ns, row->extra_ns);
			has_half_size |= row->boundary_bytes == boundary_bytes / 2;
		} else {
			min_above_ns = min_i64(min_above_ns, row->extra_ns);
			above_count++;
		}
	}
	return has_half_size && above_count >= 2 &&
	       min_above_ns - max_below_ns >= crossings->min_step_ns;
}

uint64_t find_boundary_bytes(const struct boundary *rows, size_t count)
{
	struct crossings crossings;
	uint64_t block_bytes = 0;
	compute_crossings(rows, count, &crossings);
	/* Flash can have a step at its page size and another at its erase block: take the larger.
	 */
	for (size_t i = 0; i < crossings.count; i++) {
		uint64_t boundary_bytes = crossings.rows[i].boundary_bytes;
		if (boundary_bytes > block_bytes && has_step_at(&crossings, boundary_bytes))
			block_bytes = boundary_bytes;
	}
	return block_bytes;
}

/* A collapse is a fall to a quarter of the initial throughput for several intervals; a stall is
 * shorter. It need not last to the end: a shingled drive recovers a little as it cleans zones. */
uint64_t find_collapse_after_bytes(const struct interval *intervals, size_t count)
{
	int64_t baseline_costs[BASELINE_INTERVALS], baseline = 0;
	uint64_t written_bytes = 0, before_collapse_bytes = 0;
	size_t slow_count = 0;
	for (size_t i = 0; i < count && i < MAX_INTERVALS; i++) {
		const struct interval *interval = &intervals[i];
		if (!interval->size || interval->size > GIB || !interval->count ||
		    interval->count > 8 * MIB)
			return 0;
		int64_t log_cost =
			log_ratio(interval->elapsed_ns, interval->size * interval->count);
		if (i < BASELINE_INTERVALS) {
			baseline_costs[i] = log_cost;
			baseline = compute_median(baseline_costs, i + 1);
		} else if (log_cost - baseline < log_percent(COLLAPSE_SLOWDOWN_PERCENT)) {
			slow_count = 0;
		} else if (++slow_count == COLLAPSED_INTERVALS) {
			return before_collapse_bytes;
		}
		written_bytes += interval->size * interval->count;
		if (!slow_count)
			before_collapse_bytes = written_bytes;
	}
	return 0;
}
