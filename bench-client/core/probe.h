/* probe.h: plans the probe's next round from the samples so far. Its choices affect how soon
 * there is a verdict, and never how the samples are classified. */
#pragma once
#include "core/comparison.h"
#include "core/sequential_test.h"

constexpr uint64_t PROBE_DEFAULT_TIMEOUT_NS = 10 * SECOND_NS;
constexpr size_t PROBE_KEPT_DIFFERENCES = 32;

enum probe_stage : unsigned {
	PROBE_COMPARING, /* searching for a comparison with a speedup: a candidate */
	PROBE_BISECTING, /* locating the boundary of a straddling candidate */
	PROBE_SIZING,	 /* finding the shortest batch that shows the candidate's penalty */
	PROBE_TESTING,	 /* running the candidate's sequential test */
	PROBE_MEASURING, /* timing the accepted layout's sustained slowdown */
	PROBE_DONE
};

/* Callers may read `stage`, round_count, elapsed_ns and `test`. The other fields are private to
 * core/. */
struct probe {
	enum probe_stage stage;
	uint64_t logical_sector_bytes, timeout_ns;
	uint64_t round_count, elapsed_ns, written_bytes;
	size_t sample_count;
	int64_t min_batch_ns, flush_ns;
	/* A ring of the time differences between consecutive batches of a comparison's round. */
	int64_t differences_ns[PROBE_KEPT_DIFFERENCES];
	size_t difference_count;

	struct offset_comparison comparisons[MAX_COMPARISONS];
	size_t comparison_count;
	uint64_t write_counts[MAX_COMPARISONS]; /* per batch; 0 until the comparison first runs */
	size_t first_samples[MAX_COMPARISONS];	/* a rejection discards the earlier samples */
	unsigned rejection_counts[MAX_COMPARISONS], rejected_candidate_count;
	size_t current_index;
	int64_t batch_scale; /* the current comparison's batch time, as a multiple of the minimum */

	struct { /* a boundary lies in (start, start + span] */
		uint64_t start, span;
		int64_t deviation, log_speedup_sum, round_count;
	} bisection;

	struct sequential_test test, planned_test;
	uint64_t test_write_count, max_test_write_count;
	struct slowdown_rounds slowdown;
};

/* logical_sector_bytes is a power of two from 512 to MAX_LOGICAL_BYTES. */
void probe_init(struct probe *probe, uint64_t logical_sector_bytes, uint64_t timeout_ns);

/* Plans a round from all samples so far, and returns its batch count, or 0 when the probe is
 * done. The caller shuffles the batches, runs each on an uncached range, and appends them. */
[[nodiscard]] size_t probe_plan_round(struct probe *probe, const struct sample *samples,
				      size_t sample_count,
				      struct sample batches[static MAX_ROUND_BATCHES]);

[[nodiscard]] uint64_t probe_get_max_write_bytes(uint64_t timeout_ns);
