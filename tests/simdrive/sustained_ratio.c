/* Prints a simulated drive's true slowdown: the time of a long pass of misaligned units over that
 * of aligned ones, each with its final flush. It shares no code with the client's estimate.
 *
 * Usage: sustained_ratio 'name=value ...' HOST_US
 */
#include <stdio.h>
#include <stdlib.h>

#include "core/arithmetic.h"
#include "core/timings.h"
#include "tests/support/drive_model.h"

/* A pass of run --exact, or for a small unit enough writes to reach the same rate. */
constexpr uint64_t PASS_BYTES = 128 * MIB;
constexpr uint64_t MAX_WRITES = 8192;

static double time_pass_us(const struct drive_parameters *parameters, double host_us,
			   uint64_t offset)
{
	static const unsigned char nonzero_data[2] = { 1 };
	uint64_t unit = parameters->physical, count = min_i64(PASS_BYTES / unit, MAX_WRITES);
	struct drive_model *model = drive_model_new(parameters, 4 * unit * (count + 1));
	if (!model)
		abort();
	double now_us = 0;
	for (uint64_t i = 1; i <= count; i++)
		now_us = host_us + drive_model_write(model, now_us, nonzero_data,
						     4 * unit * i + offset, unit);
	now_us = drive_model_flush(model, now_us);
	drive_model_free(model);
	return now_us;
}

int main(int argc, char **argv)
{
	struct drive_parameters parameters;
	if (argc != 3 || !drive_parameters_parse(argv[1], &parameters))
		return 2;
	parameters.noise = parameters.drift = parameters.stall_rate = parameters.other_rate = 0;
	parameters.shift = parameters.unwritten = parameters.cache_mib = 0;
	double host_us = strtod(argv[2], nullptr);
	printf("%f\n", time_pass_us(&parameters, host_us, parameters.physical / 2) /
			       time_pass_us(&parameters, host_us, 0));
	return 0;
}
