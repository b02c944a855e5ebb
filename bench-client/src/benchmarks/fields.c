#include "benchmarks/fields.h"

#include "core/timings.h"

const char *const OPERATION_NAMES[] = { [OPERATION_WRITE] = "write", [OPERATION_READ] = "read" };

const struct field LATENCY_FIELDS[] = {
	{ "min", FIELD_NUMBER, MEMBER(struct latency, min_ns) },
	{ "p50", FIELD_NUMBER, MEMBER(struct latency, p50_ns) },
	{ "p90", FIELD_NUMBER, MEMBER(struct latency, p90_ns) },
	{ "p99", FIELD_NUMBER, MEMBER(struct latency, p99_ns) },
	{ "max", FIELD_NUMBER, MEMBER(struct latency, max_ns) },
	{},
};

const struct field PASS_FIELDS[] = {
	OPERATION_FIELD,
	BATCH_FIELDS(struct pass),
	ROW_FIELD(struct pass, offset, FIELD_NUMBER),
	ROW_FIELD(struct pass, step, FIELD_NONZERO),
	LATENCY_FIELD(struct pass),
	{},
};

const struct field SAMPLE_FIELDS[] = {
	ROW_FIELD(struct sample, round, FIELD_NUMBER),
	BATCH_FIELDS(struct sample),
	ROW_FIELD(struct sample, offset, FIELD_NUMBER),
	{ "step", FIELD_NONZERO, MEMBER(struct sample, step) },
	{},
};
