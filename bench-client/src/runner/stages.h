/* stages.h: the stages that produce the verdict. Each int function returns 0, or a negative errno
 * with context->io.error set. */
#pragma once
#include "core/plan.h"
#include "runner/batch.h"

/* Runs the flush check and the probe, and appends the samples to the measurement. */
[[nodiscard]] int run_probe(struct run_context *context, uint64_t timeout_ns);

/* The most that run_probe() writes. */
[[nodiscard]] uint64_t get_max_probe_bytes(enum device_access access, uint64_t timeout_ns);

/* These may add to context->caveats, and store no timings. The disk checks need
 * the flush check to have run. Together they write less than MAX_CHECK_BYTES. */
[[nodiscard]] int run_flush_check(struct run_context *context);
[[nodiscard]] int run_disk_checks(struct run_context *context);
[[nodiscard]] int run_blank_check(struct run_context *context);
constexpr uint64_t MAX_CHECK_BYTES = 8 * MIB;
/* Most uncached reads from a platter take longer than this, and few from flash do. */
constexpr uint64_t MIN_HDD_READ_NS = 2 * MILLISECOND_NS;

/* These time the passes that are planned in the measurement. */
[[nodiscard]] int run_exact_passes(struct run_context *context);
[[nodiscard]] int run_adaptive_passes(struct run_context *context);
[[nodiscard]] uint64_t get_max_adaptive_pass_bytes(const struct measure_request *request,
						   uint64_t size_bytes);
