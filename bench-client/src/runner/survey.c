#include "runner/survey.h"

#include "core/arithmetic.h"
#include "core/plan.h"
#include "runner/random.h"
#include "runner/workload.h"

constexpr size_t SAMPLE_COUNT = 256;
constexpr size_t HDD_SAMPLE_COUNT = 12; /* the survey ends after these on a slow drive */
/* Odd, and near the golden ratio of SAMPLE_COUNT, so that any prefix covers the whole area. */
constexpr size_t SAMPLE_STRIDE = 159;
constexpr int64_t MIN_HDD_ACCESS_NS = 2 * MILLISECOND_NS;
constexpr int64_t MIN_MEDIUM_READ_NS = MILLISECOND_NS;

/* Sample number i is at first_position + i * spacing_bytes. */
static void find_written_range(const bool has_data[static SAMPLE_COUNT], uint64_t first_position,
			       uint64_t spacing_bytes, struct drive_survey *survey)
{
	for (size_t first = 0, last = 0; last < SAMPLE_COUNT; last++) {
		uint64_t start = (first_position + first * spacing_bytes + MIB - 1) / MIB * MIB;
		uint64_t end = (first_position + last * spacing_bytes) / MIB * MIB;
		if (!has_data[last]) {
			first = last + 1;
		} else if (end > start + survey->written_bytes) {
			survey->written_position = start;
			survey->written_bytes = end - start;
		}
	}
}

int survey_drive(struct test_area *area, struct drive_survey *survey)
{
	struct io_context *io = area->io;
	uint64_t size_bytes = plan_get_main_unit(io->device->logical_sector_bytes);
	uint64_t spacing_bytes = area->total_bytes / SAMPLE_COUNT / size_bytes * size_bytes;
	uint64_t first_position =
		random_below(&io->random_state, spacing_bytes / size_bytes) * size_bytes;
	int64_t times_ns[SAMPLE_COUNT], min_blank_ns = INT64_MAX;
	bool has_data[SAMPLE_COUNT] = {};
	size_t count = 0, blank_count = 0;
	while (count < SAMPLE_COUNT &&
	       (count != HDD_SAMPLE_COUNT || compute_median(times_ns, count) < MIN_HDD_ACCESS_NS)) {
		size_t index = count * SAMPLE_STRIDE % SAMPLE_COUNT;
		uint64_t offset_bytes =
			test_area_get_offset(area, first_position + index * spacing_bytes);
		uint64_t start_ns = io_get_time_ns(io);
		int status = io_read(io, io->read_buffer, offset_bytes, size_bytes);
		if (status)
			return status;
		int64_t elapsed_ns = times_ns[count++] = io_get_time_ns(io) - start_ns;
		has_data[index] = !is_blank_block(io->read_buffer, size_bytes);
		if (!has_data[index]) {
			blank_count++;
			min_blank_ns = min_i64(min_blank_ns, elapsed_ns);
		}
	}
	int32_t rotation_rpm = io->request->drive.rotation_rpm;
	*survey = (struct drive_survey){
		.access_ns = compute_median(times_ns, count),
		.is_hard_drive = rotation_rpm > 0 || (rotation_rpm < 0 && count < SAMPLE_COUNT),
		.reads_blanks_from_medium =
			rotation_rpm > 0 && blank_count && min_blank_ns >= MIN_MEDIUM_READ_NS,
		.has_blank_ranges = blank_count > count / 16,
	};
	find_written_range(has_data, first_position, spacing_bytes, survey);
	return 0;
}
