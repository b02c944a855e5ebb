#include <string.h>

#include "cli/output/print_audit.h"
#include "cli/output/terminal.h"
#include "util/text.h"

constexpr size_t MAX_NAMED_LOCATIONS = 24;

static bool has_same_text(const struct finding *left, const struct finding *right)
{
	return left->code == right->code && left->severity == right->severity &&
	       strcmp(left->message, right->message) == 0 && strcmp(left->cost, right->cost) == 0 &&
	       strcmp(left->fix, right->fix) == 0;
}

static bool has_earlier_duplicate(const struct finding_list *findings, size_t index)
{
	for (size_t i = 0; i < index; i++)
		if (has_same_text(&findings->items[i], &findings->items[index]))
			return true;
	return false;
}

/* Lists the locations of the finding at `index`, and of later findings with the same text. */
static void format_locations(const struct finding_list *findings, size_t index, char *text,
			     size_t text_bytes)
{
	size_t count = 0;
	text[0] = '\0';
	for (size_t i = index; i < findings->count; i++) {
		const struct location *location = &findings->items[i].location;
		if (!has_same_text(&findings->items[index], &findings->items[i]) ||
		    ++count > MAX_NAMED_LOCATIONS)
			continue;
		text_append(text, text_bytes, "%s%s", count > 1 ? ", " : "", location->device);
		if (location->inactive_path[0])
			text_append(text, text_bytes, " (%s)", location->inactive_path);
	}
	if (count > MAX_NAMED_LOCATIONS)
		text_append(text, text_bytes, " and %zu more", count - MAX_NAMED_LOCATIONS);
}

static void print_finding(FILE *stream, const struct finding *finding, const char *locations)
{
	fputc('\n', stream);
	if (finding->severity == SEVERITY_WARNING)
		print_wrapped(stream, STYLE_BAD, "Warning: %s", locations);
	else
		print_wrapped(stream, STYLE_STRONG, "%s: %s",
			      finding->code == FINDING_UNCHECKED ? "Unchecked" : "Note", locations);
	if (finding->code == FINDING_UNCHECKED) {
		print_indented(stream, "  ", "%s %s", finding->message, finding->fix);
		return;
	}
	print_indented(stream, "  ", "%s", finding->message);
	print_indented(stream, "  Cost: ", "%s", finding->cost);
	print_indented(stream, "  Fix:  ", "%s", finding->fix);
	print_indented(stream, "  Data: ", "%s by this fix.",
		       finding->fix_destroys_data ? "Destroyed" : "Kept");
}

void print_findings(FILE *stream, const struct finding_list *findings, unsigned codes)
{
	for (size_t i = 0; i < findings->count; i++) {
		if (!(codes >> findings->items[i].code & 1) || has_earlier_duplicate(findings, i))
			continue;
		char locations[4096];
		format_locations(findings, i, locations, sizeof locations);
		print_finding(stream, &findings->items[i], locations);
	}
}
