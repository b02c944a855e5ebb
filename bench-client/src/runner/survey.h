/* survey.h: scattered reads that show what kind of drive the target is, and where it holds data. */
#pragma once
#include "runner/test_area.h"

struct drive_survey {
	uint64_t access_ns; /* the median time of a random read */
	bool is_hard_drive; /* it reports a rotation rate, or reports nothing and is as slow */
	/* It is a hard drive that needs a platter access even for a block of zeros. */
	bool reads_blanks_from_medium;
	bool has_blank_ranges; /* too many reads of the whole area would be of unwritten blocks */
	/* The longest range in which every sample held data. It is whole MiBs, and may be empty. */
	uint64_t written_position, written_bytes;
};

/* Wakes the drive too. Returns 0, or a negative errno with area->io->error set. */
[[nodiscard]] int survey_drive(struct test_area *area, struct drive_survey *survey);
