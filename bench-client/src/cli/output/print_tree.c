#include <stdlib.h>
#include <string.h>

#include "cli/output/print_audit.h"
#include "cli/output/terminal.h"
#include "core/arithmetic.h"
#include "util/text.h"
#include "util/units.h"

constexpr int BRANCH_COLUMNS = 2;
constexpr int MIN_NAME_COLUMNS = 8;
constexpr int MAX_NAME_COLUMNS = 28;
/* The width of SIZE, BLOCK and STATUS, with their separators. */
constexpr int FIXED_COLUMNS = 31;

struct tree_printer {
	FILE *stream;
	const struct finding_list *findings;
	int name_columns;
	int contents_columns;
};

static int measure_name_columns(const struct layer *layer)
{
	int columns = 0;
	for (; layer; layer = layer->next_sibling)
		columns = max_i64(max_i64(columns, strlen(layer->name)),
				  BRANCH_COLUMNS + measure_name_columns(layer->first_child));
	return columns;
}

/* Prints the lines that lead to `layer`, or past it to a descendant. Returns their width. */
static int print_branches(FILE *stream, const struct layer *layer, bool is_own_row)
{
	static const char *const BRANCHES[2][2][2] = {
		{ { "  ", "| " }, { "`-", "|-" } },
		{ { "  ", "\u2502 " }, { "\u2514\u2500", "\u251c\u2500" } },
	};
	if (!layer->parent)
		return 0;
	int columns = print_branches(stream, layer->parent, false);
	bool is_utf8 = mblen("\u2500", strlen("\u2500")) == (int)strlen("\u2500");
	fputs(BRANCHES[is_utf8][is_own_row][layer->next_sibling != nullptr], stream);
	return columns + BRANCH_COLUMNS;
}

static void print_status(const struct tree_printer *printer, const struct layer *layer)
{
	/* The findings are sorted, so the first match is the most severe. */
	const struct finding *finding = nullptr;
	for (size_t i = 0; !finding && i < printer->findings->count; i++)
		if (location_equals(&printer->findings->items[i].location, &layer->location))
			finding = &printer->findings->items[i];
	bool is_warning = finding && finding->severity == SEVERITY_WARNING;
	print_text(printer->stream, is_warning ? STYLE_BAD : STYLE_PLAIN, "%-9s",
		   !finding				? "ok"
		   : is_warning				? "warning"
		   : finding->code == FINDING_UNCHECKED ? "unchecked"
							: "note");
}

static struct short_text format_block_size(const struct audited_drive *drive,
					   const struct layer *layer)
{
	struct short_text size = {};
	if (!layer->parent && drive->geometry.source == SOURCE_UNKNOWN)
		SET_TEXT(size.text, "%u/?", drive->drive.logical_sector_bytes);
	else if (!layer->parent)
		SET_TEXT(size.text, "%u/%u", drive->drive.logical_sector_bytes,
			 drive->geometry.physical_bytes);
	else if (layer->block_bytes || layer->zfs.ashift)
		SET_TEXT(size.text, "%u",
			 layer->block_bytes ? layer->block_bytes : 1U << layer->zfs.ashift);
	return size;
}

static void format_contents(const struct audited_drive *audited, const struct layer *layer,
			    char *text, size_t text_bytes)
{
	const struct drive *drive = &audited->drive;
	const char *description = drive->model[0]	  ? drive->model
				  : drive->bridge.present ? "USB drive"
							  : drive->virtual_device_type;
	/* The rows below a partition table show it. */
	bool is_table = layer->first_child && layer->first_child->type == LAYER_PARTITION;
	text_format(text, text_bytes, "%s", layer->parent ? "" : description);
	const char *separator = text[0] ? ", " : "";
	if (layer->is_repeat && layer->first_child)
		text_append(text, text_bytes, "as above");
	else if (layer->zfs.pool_name[0])
		text_append(text, text_bytes, "%sZFS %s %s", separator, layer->zfs.pool_name,
			    layer->zfs.vdev_name);
	else if (layer->contents[0] && !(is_table && !layer->parent))
		text_append(text, text_bytes, "%s%s", separator, layer->contents);
	if (layer->mount_path)
		text_append(text, text_bytes, " on %s", layer->mount_path);
	if (layer->location.inactive_path[0])
		text_append(text, text_bytes, "%s(inactive)", text[0] ? " " : "");
}

/* Replaces the end of `text` with "..." if it has more than `columns` bytes. */
static void truncate_text(char *text, int columns)
{
	if ((int)strlen(text) <= columns || columns < 4)
		return;
	int length = columns - 3;
	while (length > 0 && (text[length] & 0xc0) == 0x80) /* inside a UTF-8 sequence */
		length--;
	memcpy(text + length, "...", sizeof "...");
}

static void print_layer(const struct tree_printer *printer, const struct audited_drive *drive,
			const struct layer *layer)
{
	FILE *stream = printer->stream;
	char name[sizeof layer->name], contents[1024];
	int name_columns = max_i64(printer->name_columns - print_branches(stream, layer, true), 0);
	SET_TEXT(name, "%s", layer->name);
	format_contents(drive, layer, contents, sizeof contents);
	if (printer->contents_columns > 0) {
		truncate_text(name, name_columns);
		truncate_text(contents, printer->contents_columns);
	}
	print_text(stream, STYLE_PLAIN, "%-*s %8s %9s  ", name_columns, name,
		   format_capacity(layer->size_bytes).text, format_block_size(drive, layer).text);
	print_status(printer, layer);
	print_line(stream, " %s", contents);
	for (const struct layer *child = layer->first_child; child && !layer->is_repeat;
	     child = child->next_sibling)
		print_layer(printer, drive, child);
}

void print_layer_tree(FILE *stream, const struct audit *audit)
{
	struct tree_printer printer = { stream, &audit->findings, MIN_NAME_COLUMNS, 0 };
	for (size_t i = 0; i < audit->drive_count; i++)
		printer.name_columns =
			max_i64(printer.name_columns, measure_name_columns(audit->drives[i].root));
	int terminal_columns = os_get_terminal_columns(stream);
	if (terminal_columns > 0) {
		printer.name_columns = min_i64(printer.name_columns,
					       max_i64(MAX_NAME_COLUMNS, terminal_columns / 3));
		printer.contents_columns = terminal_columns - printer.name_columns - FIXED_COLUMNS;
	}
	print_text(stream, STYLE_STRONG, "%-*s %8s %9s  %-9s %s", printer.name_columns, "NAME",
		   "SIZE", "BLOCK", "STATUS", "CONTENTS");
	fputc('\n', stream);
	for (size_t i = 0; i < audit->drive_count; i++)
		print_layer(&printer, &audit->drives[i], audit->drives[i].root);
}
