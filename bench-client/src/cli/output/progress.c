#include "cli/output/progress.h"

#include <ctype.h>
#include <string.h>

#include "cli/output/terminal.h"
#include "os/os.h"
#include "util/units.h"

static constexpr char FULL_BAR[] = "####################";
constexpr double BAR_INTERVAL_SECONDS = 0.1;
constexpr double LOG_INTERVAL_SECONDS = 15;
#define ERASE_LINE "\r\033[K"

static double get_time_seconds(void)
{
	return os_get_monotonic_ns() / 1e9;
}

static void print_progress(struct progress *progress, const char *stage, double fraction,
			   double remaining_seconds)
{
	bool interactive = is_interactive(stderr);
	bool is_new_stage = !progress->stage || strcmp(progress->stage, stage) != 0;
	double now = get_time_seconds();
	if (is_new_stage) {
		progress->stage = stage;
		progress->stage_start_seconds = now;
	} else if (now - progress->last_print_seconds <
		   (interactive ? BAR_INTERVAL_SECONDS : LOG_INTERVAL_SECONDS)) {
		return;
	}
	progress->last_print_seconds = now;

	char remaining[64] = "", line[160];
	if (remaining_seconds > 0)
		snprintf(remaining, sizeof remaining, ", about %s left",
			 format_duration(remaining_seconds).text);
	if (!interactive) {
		print_line(stderr, "%c%s: %.0f%%%s", toupper(stage[0]), stage + 1, 100 * fraction,
			   remaining);
		return;
	}
	int width = (int)strlen(FULL_BAR);
	snprintf(line, sizeof line, "[%-*.*s] %3.0f%%  %c%s%s", width, (int)(fraction * width),
		 FULL_BAR, 100 * fraction, toupper(stage[0]), stage + 1, remaining);
	fprintf(stderr, ERASE_LINE "%.*s", os_get_terminal_columns(stderr) - 1, line);
	fflush(stderr);
}

static void print_stored_progress(void *context)
{
	struct progress *progress = context;
	flockfile(stderr);
	if (progress->stage)
		print_progress(progress, progress->stage, progress->fraction,
			       progress->remaining_seconds);
	funlockfile(stderr);
}

void progress_update_measurement(void *context, const struct measure_progress *update)
{
	struct progress *progress = context;
	progress->fraction = update->fraction;
	progress->remaining_seconds = update->remaining_ns / 1e9;
	if (progress->stage && strcmp(progress->stage, update->stage) == 0)
		return;
	/* A stage never begins within a timed batch. */
	flockfile(stderr);
	print_progress(progress, update->stage, update->fraction, update->remaining_ns / 1e9);
	funlockfile(stderr);
	if (!progress->ticker)
		progress->ticker = os_start_ticker(print_stored_progress, progress);
}

void progress_update_scratch_file(void *context, uint64_t done_bytes, uint64_t total_bytes)
{
	struct progress *progress = context;
	double fraction = (double)done_bytes / total_bytes;
	double elapsed_seconds =
		progress->stage ? get_time_seconds() - progress->stage_start_seconds : 0;
	print_progress(progress, "making the scratch file", fraction,
		       done_bytes ? elapsed_seconds * (1 - fraction) / fraction : 0);
}

void progress_clear(struct progress *progress)
{
	os_stop_ticker(progress->ticker);
	progress->ticker = nullptr;
	if (progress->stage && is_interactive(stderr)) {
		fputs(ERASE_LINE, stderr);
		fflush(stderr);
	}
}
