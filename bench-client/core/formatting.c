/* The names and messages of a verdict. Reports store them, so their text is a public format. */
#include "core/arithmetic.h"
#include "core/verdict.h"

static const char *const OUTCOME_NAMES[] = {
	[OUTCOME_INCONCLUSIVE] = "inconclusive",
	[OUTCOME_PENALTY] = "penalty",
	[OUTCOME_NO_PENALTY] = "no_penalty",
};

static const struct {
	const char *name, *message;
} REASONS[] = {
	[REASON_NO_WRITES] = { "no_writes",
			       "No writes were timed, and reads cannot show read-modify-write." },
	[REASON_TOO_FEW_TIMINGS] = { "too_few_timings",
				     "There are too few timings, or too short ones, to compare aligned and misaligned writes." },
	[REASON_ERRATIC] = { "erratic",
			     "The timings vary too much, and in no pattern that a sector size explains. Probe the drive again, with a longer --timeout." },
	[REASON_UNIT_UNCLEAR] = { "unit_unclear",
				  "Some offsets are slower than others, but the timings do not single out one unit and alignment. Probe the drive while it is idle." },
	[REASON_SLIGHT_PENALTY] = { "slight_penalty",
				    "Misaligned writes are a little slower, but by too little to put it down to the drive's sectors." },
	[REASON_CONFLICTING] = { "conflicting",
				 "Two parts of the run point to different answers. Run it again while the drive is idle." },
	[REASON_SYNCHRONOUS] = { "synchronous",
				 "The passes are alike, but a flush after every write can hide a penalty. Run again without -s." },
	[REASON_OTHER_IO] = { "other_io",
			      "Another program used the drive during the test. Run it again while the drive is idle." },
	[REASON_COMPRESSIBLE_DATA] = { "compressible_data",
				       "The data written back was largely zeros, which a compressing drive writes without a penalty. Test a directory on the drive, or use --destroy if it is blank." },
	[REASON_CACHED_TEST_AREA] = { "cached_ground",
				      "The test could not be kept out of the drive's cache, which can hide a penalty. Test a larger part of the drive, or use --destroy if it is blank." },
	[REASON_IGNORED_FLUSH] = { "ignored_flush",
				   "The drive, or its bridge, confirms writes from a cache that a flush does not empty, which hides a penalty from short tests. The long passes of run --exact outlast such a cache." },
	[REASON_SLOW_HOST] = { "slow_host",
			       "The disk stored the writes as fast as they arrived, so a small penalty would not show. Try a faster connection, or a quieter machine." },
	[REASON_UNKNOWN_CAVEAT] = { "unknown_caveat",
				    "The client doubted these timings, for a reason that this version does not know." },
	[REASON_MEDIA_CACHE] = { "media_cache",
				 "The disk stores scattered writes in a cache on its platters, as shingled drives do, which hides a penalty until that is full. Align to 4096 bytes." },
	[REASON_UNWRITTEN_BLOCKS] = { "unwritten_blocks",
				      "The drive seems to be blank or trimmed, and unwritten blocks have no penalty. Use probe, or run without --exact, which write the test area first." },
	[REASON_UNLOCATED_PENALTY] = { "unlocated_penalty",
				       "Small writes are slower where the disk has not cached the data around them, as with read-modify-write, but no unit and alignment were found. Align to 4096 bytes." },
};

const char *outcome_get_name(enum outcome outcome)
{
	return outcome < ARRAY_LENGTH(OUTCOME_NAMES) ? OUTCOME_NAMES[outcome] : nullptr;
}

const char *reason_get_name(enum reason reason)
{
	return reason < ARRAY_LENGTH(REASONS) ? REASONS[reason].name : nullptr;
}

const char *reason_get_message(enum reason reason)
{
	return reason < ARRAY_LENGTH(REASONS) ? REASONS[reason].message : nullptr;
}

/* Appends to a buffer of VERDICT_MESSAGE_BYTES, and truncates what does not fit. */
struct writer {
	char *text;
	size_t length;
};

static void append_text(struct writer *writer, const char *text)
{
	while (text && *text && writer->length < VERDICT_MESSAGE_BYTES - 1)
		writer->text[writer->length++] = *text++;
	writer->text[writer->length] = '\0';
}

static void append_number(struct writer *writer, const char *prefix, uint32_t number)
{
	char digits[sizeof "4294967295"] = {}, *first = &digits[sizeof digits - 1];
	do
		*--first = (char)('0' + number % 10);
	while (number /= 10);
	append_text(writer, prefix);
	append_text(writer, first);
}

static void append_slowdown(struct writer *writer, const char *prefix, double slowdown)
{
	uint32_t tenths = slowdown > 0 && slowdown < 1e8 ? (uint32_t)(slowdown * 10 + 0.5) : 0;
	append_number(writer, prefix, tenths / 10);
	append_number(writer, ".", tenths % 10);
}

static void append_list(struct writer *writer, const char *prefix, const uint32_t *list,
			uint32_t count)
{
	append_text(writer, prefix);
	for (uint32_t i = 0; i < count && i < VERDICT_MAX_TRIED; i++)
		append_number(writer, i == 0 ? "" : i + 1 == count ? " and " : ", ", list[i]);
}

static void append_penalty(struct writer *writer, const struct verdict *verdict,
			   uint32_t logical_bytes, uint32_t physical_bytes)
{
	append_number(writer, "Penalty: this drive writes in units of ", verdict->unit_bytes);
	append_text(writer, " bytes");
	if (physical_bytes && physical_bytes < verdict->unit_bytes) {
		append_number(writer, ", though it reports ", physical_bytes);
		append_text(writer, "-byte sectors");
	}
	append_slowdown(writer, ". Misaligned writes take ", verdict->slowdown);
	append_slowdown(writer, " times as long (", verdict->slowdown_low);
	append_slowdown(writer, " to ", verdict->slowdown_high);
	append_text(writer, ").");
	if (!verdict->aligned_offset_bytes)
		return;
	append_number(writer, " Writes are aligned at offset ", verdict->aligned_offset_bytes);
	append_text(writer, ", not 0");
	if (verdict->aligned_offset_bytes + logical_bytes == verdict->unit_bytes)
		append_text(writer, ", as when a jumper shifts every address by one sector");
	append_text(writer, ".");
}

static bool list_contains(const uint32_t *list, uint32_t count, uint32_t number)
{
	for (uint32_t i = 0; i < count && i < VERDICT_MAX_TRIED; i++)
		if (list[i] == number)
			return true;
	return false;
}

static void append_no_penalty(struct writer *writer, const struct verdict *verdict,
			      uint32_t logical_bytes, uint32_t physical_bytes)
{
	append_list(writer, "No penalty: writes of ", verdict->sizes_tried, verdict->size_count);
	append_list(writer, " bytes were as fast misaligned as aligned (offsets ",
		    verdict->offsets_tried, verdict->offset_count);
	append_text(writer, ").");
	if (!list_contains(verdict->sizes_tried, verdict->size_count, 64 * KIB))
		append_text(
			writer,
			" A jumper or a larger unit would also look like this; probe tests for both.");
	if (logical_bytes && physical_bytes > logical_bytes) {
		append_number(writer, " The drive reports ", physical_bytes);
		append_text(writer, "-byte sectors, so align to those all the same.");
	}
}

void verdict_format_message(const struct verdict *verdict, uint32_t logical_sector_bytes,
			    uint32_t physical_sector_bytes, char text[static VERDICT_MESSAGE_BYTES])
{
	struct writer writer = { text, 0 };
	if (verdict->outcome == OUTCOME_PENALTY) {
		append_penalty(&writer, verdict, logical_sector_bytes, physical_sector_bytes);
	} else if (verdict->outcome == OUTCOME_NO_PENALTY) {
		append_no_penalty(&writer, verdict, logical_sector_bytes, physical_sector_bytes);
	} else {
		append_text(&writer, "Inconclusive. ");
		append_text(&writer, reason_get_message(verdict->reason));
	}
}
