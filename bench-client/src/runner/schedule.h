/* schedule.h: a request with its defaults resolved for a given target. */
#pragma once
#include "runner/measure.h"

struct schedule {
	enum measure_method method;
	enum device_access access; /* also DEVICE_READ if the request is read-only */
	uint64_t logical_sector_bytes;
	uint64_t min_size_bytes, max_size_bytes;
	uint64_t timeout_ns; /* 0 if there is no probe */
	unsigned tests;	     /* with TESTS_DEFAULT expanded, less those that the target rules out */
};

[[nodiscard]] struct schedule schedule_create(const struct measure_request *request,
					      enum device_access access,
					      uint32_t logical_sector_bytes);

/* Fills `passes` and returns their count. *probe_verdict is zeroed if there was no probe. */
[[nodiscard]] size_t schedule_plan_passes(const struct schedule *schedule,
					  const struct verdict *probe_verdict,
					  struct pass passes[static MAX_PASSES]);

/* Estimates how much test area the run uses if no range is reused. */
[[nodiscard]] uint64_t schedule_estimate_area_bytes(const struct schedule *schedule,
						    const struct measure_request *request);
