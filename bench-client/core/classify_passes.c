/* Classifies a table of passes. A layout (a unit, and the offset at which it is aligned) splits
 * the passes of each size into aligned and misaligned ones. The table shows a penalty when exactly
 * one layout splits them into two tight, well-separated groups. */
#include "core/arithmetic.h"
#include "core/classify.h"
#include "core/plan.h"
#include "core/verdict_builder.h"

/* In a shorter pass, the first seek and the final flush outweigh the writes. */
constexpr uint64_t MIN_WRITES = 16;
constexpr uint64_t MIN_WRITES_FOR_NO_PENALTY = 32;
/* Passes whose times are closer than this count as equal. */
constexpr uint64_t MIN_PENALTY_PERCENT = 125;

/* A usable pass. */
struct cell {
	uint64_t size, offset, step;
	int64_t write_ns;
	bool is_short;	   /* fewer than MIN_WRITES_FOR_NO_PENALTY writes */
	bool is_duplicate; /* an earlier cell has the same size, offset and step */
};

/* Cells of one size and step, fastest first. */
struct row {
	const struct cell *cells;
	size_t count;
	uint64_t size;
};

struct table {
	struct cell cells[MAX_PASSES];
	struct row rows[MAX_PASSES]; /* smallest size first */
	size_t row_count;
	uint64_t logical_sector_bytes;
};

struct layout {
	uint64_t unit, aligned_offset;
};

struct group {
	int64_t min_ns, median_ns, max_ns;
	size_t count, distinct_count;
};

/* One row, split by a layout. The gap and the spread are logarithms of ratios. */
struct split {
	struct group aligned, misaligned;
	int64_t gap;	/* from the slowest aligned pass to the fastest misaligned one */
	int64_t spread; /* from min_ns to max_ns, in the group where that is greater */
};

/* How well a layout explains the table. */
struct fit {
	struct layout layout;
	const struct row *first_row; /* the smallest size that tests the layout */
	struct split first_split;
	size_t row_count, misaligned_count; /* rows and distinct passes that show the penalty */
};

static bool is_usable_pass(const struct pass *pass, uint64_t logical_sector_bytes)
{
	/* Contiguous writes are merged, and any other step would vary the alignment. */
	return pass->operation == OPERATION_WRITE && is_power_of_two(pass->size) &&
	       pass->size >= logical_sector_bytes && pass->step <= GIB && pass->step > pass->size &&
	       pass->step % pass->size == 0 && pass->offset <= GIB &&
	       pass->offset % logical_sector_bytes == 0 && pass->count >= MIN_WRITES &&
	       pass->elapsed_ns >= pass->count && pass->elapsed_ns <= MAX_ELAPSED_NS;
}

static bool is_ordered_before(const struct cell *a, const struct cell *b)
{
	if (a->size != b->size)
		return a->size < b->size;
	return a->step != b->step ? a->step < b->step : a->write_ns < b->write_ns;
}

static void build_table(const struct evidence *evidence, struct table *table)
{
	size_t cell_count = 0;
	table->logical_sector_bytes = evidence->logical_sector_bytes;
	for (size_t i = 0; i < evidence->pass_count; i++) {
		const struct pass *pass = &evidence->passes[i];
		if (!is_usable_pass(pass, table->logical_sector_bytes))
			continue;
		struct cell cell = { .size = pass->size,
				     .offset = pass->offset,
				     .step = pass->step,
				     .write_ns = pass->elapsed_ns / pass->count,
				     .is_short = pass->count < MIN_WRITES_FOR_NO_PENALTY };
		size_t index = cell_count++;
		for (; index > 0 && is_ordered_before(&cell, &table->cells[index - 1]); index--)
			table->cells[index] = table->cells[index - 1];
		table->cells[index] = cell;
	}
	table->row_count = 0;
	for (struct cell *cell = table->cells; cell < table->cells + cell_count; cell++) {
		if (cell == table->cells || cell->size != cell[-1].size ||
		    cell->step != cell[-1].step)
			table->rows[table->row_count++] = (struct row){ cell, 0, cell->size };
		struct row *row = &table->rows[table->row_count - 1];
		for (size_t i = 0; i < row->count; i++)
			cell->is_duplicate |= row->cells[i].offset == cell->offset;
		row->count++;
	}
}

/* Returns the logarithm of the row's slowest time over its fastest. */
static int64_t get_log_range(const struct row *row)
{
	return log_ratio(row->cells[row->count - 1].write_ns, row->cells[0].write_ns);
}

static bool is_aligned(const struct cell *cell, struct layout layout)
{
	return (cell->offset & (layout.unit - 1)) == layout.aligned_offset;
}

static struct group collect_group(const struct row *row, struct layout layout, bool aligned)
{
	int64_t times_ns[MAX_PASSES];
	struct group group = {};
	for (size_t i = 0; i < row->count; i++) {
		if (is_aligned(&row->cells[i], layout) != aligned)
			continue;
		times_ns[group.count++] = group.max_ns = row->cells[i].write_ns;
		group.distinct_count += !row->cells[i].is_duplicate;
	}
	group.min_ns = group.count ? times_ns[0] : 0;
	group.median_ns = compute_median(times_ns, group.count);
	return group;
}

/* Returns false if the row does not test the layout: it lacks aligned or misaligned passes. */
static bool split_row(const struct row *row, struct layout layout, struct split *split)
{
	if (row->size < layout.unit)
		return false;
	split->aligned = collect_group(row, layout, true);
	if (!split->aligned.count || split->aligned.count == row->count)
		return false;
	split->misaligned = collect_group(row, layout, false);
	split->gap = log_ratio(split->misaligned.min_ns, split->aligned.max_ns);
	split->spread = max_i64(log_ratio(split->aligned.max_ns, split->aligned.min_ns),
				log_ratio(split->misaligned.max_ns, split->misaligned.min_ns));
	return true;
}

static int64_t get_penalty_ns(const struct split *split)
{
	return split->misaligned.median_ns - split->aligned.median_ns;
}

/* Returns whether the row's writes are so large that a fixed penalty per write would not show. */
static bool is_penalty_negligible(const struct row *row, const struct split *split,
				  const struct fit *fit)
{
	int64_t penalty_ns = get_penalty_ns(&fit->first_split);
	bool is_partly_visible = 3 * get_penalty_ns(split) > penalty_ns;
	return row->size > fit->first_row->size &&
	       (is_partly_visible ? 2 : 5) * penalty_ns < split->aligned.median_ns &&
	       get_log_range(row) < log_percent(150);
}

/* Returns whether some row shows the layout's penalty and no row contradicts it. */
static bool fit_layout(const struct table *table, struct layout layout, struct fit *fit)
{
	*fit = (struct fit){ .layout = layout };
	for (const struct row *row = table->rows; row < table->rows + table->row_count; row++) {
		struct split split;
		if (!split_row(row, layout, &split))
			continue;
		if (split.gap >= log_percent(MIN_PENALTY_PERCENT) &&
		    split.gap >= 2 * split.spread) {
			if (!fit->row_count++) {
				fit->first_row = row;
				fit->first_split = split;
			}
			fit->misaligned_count += split.misaligned.distinct_count;
		} else if (!fit->row_count || !is_penalty_negligible(row, &split, fit)) {
			return false;
		}
	}
	return fit->row_count > 0;
}

/* Drives are aligned at 0 or, with a jumper, 512 bytes before the end of a unit of 4 KiB or more.
 */
static bool is_common_layout(struct layout layout)
{
	return layout.aligned_offset == 0 ||
	       (layout.unit >= 4 * KIB && layout.aligned_offset == layout.unit - 512);
}

/* Steps *layout, initially zeroed, through every layout. Returns false after the last. */
static bool advance_layout(const struct table *table, struct layout *layout)
{
	layout->aligned_offset += table->logical_sector_bytes;
	if (layout->aligned_offset >= layout->unit)
		*layout = (struct layout){ 2 * max_i64(layout->unit, table->logical_sector_bytes),
					   0 };
	return layout->unit <= MAX_UNIT_BYTES;
}

/* Returns how many units each of the cell's writes covers only in part: 0, 1 or 2. */
static int count_partial_units(const struct cell *cell, struct layout layout)
{
	uint64_t start = cell->offset + layout.unit - layout.aligned_offset;
	uint64_t end = start + cell->size;
	int count = (start % layout.unit != 0) + (end % layout.unit != 0);
	return start / layout.unit == (end - 1) / layout.unit ? count > 0 : count;
}

/* Returns whether larger_layout would split every row as `layout` does. That is possible because
 * a write within one large unit is faster than a write that straddles two. */
static bool predicts_same_split(const struct table *table, struct layout larger_layout,
				struct layout layout)
{
	for (const struct row *row = table->rows; row < table->rows + table->row_count; row++) {
		int max_if_aligned = -1, min_if_misaligned = 3;
		for (size_t i = 0; i < row->count && row->size >= layout.unit; i++) {
			int count = count_partial_units(&row->cells[i], larger_layout);
			if (is_aligned(&row->cells[i], layout))
				max_if_aligned = max_i64(max_if_aligned, count);
			else
				min_if_misaligned = min_i64(min_if_misaligned, count);
		}
		if (max_if_aligned >= min_if_misaligned)
			return false;
	}
	return true;
}

/* Returns whether another layout also explains the table. An uncommon layout does not count
 * against a common one, or every table of one size would be inconclusive. */
static bool is_ambiguous(const struct table *table, const struct fit *fit)
{
	struct layout layout = fit->layout;
	const struct split *split = &fit->first_split;
	/* A larger unit may fit the larger sizes, but cannot explain a clear split of this one. */
	bool is_first_split_clear = split->misaligned.distinct_count >= 2 &&
				    split->gap >= log_percent(150) &&
				    split->gap >= 4 * split->spread;
	for (struct layout other = {}; advance_layout(table, &other);) {
		struct fit other_fit;
		bool is_same =
			other.unit == layout.unit && other.aligned_offset == layout.aligned_offset;
		if (is_same || (is_common_layout(layout) && !is_common_layout(other)))
			continue;
		if (other.unit > layout.unit && predicts_same_split(table, other, layout))
			return true;
		if (fit_layout(table, other, &other_fit) &&
		    !(is_first_split_clear && other.unit > fit->first_row->size))
			return true;
	}
	return false;
}

/* Drift can also produce one fast pass followed by slow ones. So the sizes below the unit must be
 * steady, and writes of half a unit must show part of the penalty. */
static bool are_smaller_sizes_consistent(const struct table *table, const struct fit *fit)
{
	const struct split *split = &fit->first_split;
	int64_t min_half_unit_ns = split->aligned.median_ns + get_penalty_ns(split) / 5;
	for (const struct row *row = table->rows;
	     row < table->rows + table->row_count && row->size < fit->layout.unit; row++) {
		if (3 * get_log_range(row) > split->gap)
			return false;
		if (2 * row->size == fit->first_row->size &&
		    row->cells[0].write_ns < min_half_unit_ns)
			return false;
	}
	return true;
}

/* The fewer passes show the penalty, the larger the gap must be. */
static bool is_significant(const struct table *table, const struct fit *fit)
{
	int64_t gap = fit->first_split.gap, spread = fit->first_split.spread;
	int weakness_count = (fit->row_count < 2) + !is_common_layout(fit->layout);
	if (weakness_count == 2 || (weakness_count && !are_smaller_sizes_consistent(table, fit)))
		return false;
	if (gap >= log_percent(400) && gap >= 3 * spread)
		return fit->misaligned_count >= 2;
	if (fit->row_count >= 2)
		return fit->misaligned_count >=
		       (gap >= log_percent(150) && gap >= 4 * spread ? 3 : 5);
	return fit->misaligned_count >= 3 && gap >= log_percent(150) && gap >= 6 * spread;
}

/* Returns the smallest unit that fits, preferring a common layout; row_count is 0 if none does. */
static struct fit find_best_fit(const struct table *table)
{
	struct fit best = {}, fit;
	for (struct layout layout = {}; advance_layout(table, &layout);)
		if (fit_layout(table, layout, &fit) &&
		    (!best.row_count ||
		     (is_common_layout(layout) && !is_common_layout(best.layout))))
			best = fit;
	return best;
}

static struct verdict classify_fit(const struct table *table, const struct fit *fit)
{
	const struct group *aligned = &fit->first_split.aligned;
	const struct group *misaligned = &fit->first_split.misaligned;
	if (!is_significant(table, fit))
		return make_inconclusive(fit->misaligned_count < 3 ? REASON_TOO_FEW_TIMINGS
								   : REASON_ERRATIC);
	if (is_ambiguous(table, fit))
		return make_inconclusive(REASON_UNIT_UNCLEAR);
	return make_penalty(fit->layout.unit, fit->layout.aligned_offset,
			    100 * misaligned->median_ns / aligned->median_ns,
			    100 * misaligned->min_ns / aligned->max_ns,
			    100 * misaligned->max_ns / aligned->min_ns);
}

/* Returns why a table that no layout fits does not establish no_penalty, or REASON_NONE. It must
 * be flat, and have passes that would have shown a penalty of the main unit. */
static enum reason find_inconclusive_reason(const struct table *table)
{
	struct layout main_layout = { plan_get_main_unit(table->logical_sector_bytes), 0 };
	bool is_main_unit_tested = false, is_always_slower = true;
	for (const struct row *row = table->rows; row < table->rows + table->row_count; row++) {
		if (get_log_range(row) >= log_percent(MIN_PENALTY_PERCENT))
			return REASON_ERRATIC;
		struct split split;
		if (row->size > 2 * main_layout.unit || !split_row(row, main_layout, &split))
			continue;
		bool has_short_pass = false;
		for (size_t i = 0; i < row->count; i++)
			has_short_pass |= row->cells[i].is_short;
		is_main_unit_tested |= !has_short_pass;
		is_always_slower &= split.gap >= log_percent(110);
	}
	if (!is_main_unit_tested)
		return REASON_TOO_FEW_TIMINGS;
	return is_always_slower ? REASON_SLIGHT_PENALTY : REASON_NONE;
}

static struct verdict classify_without_fit(const struct table *table)
{
	enum reason reason = find_inconclusive_reason(table);
	if (reason != REASON_NONE)
		return make_inconclusive(reason);
	struct verdict verdict = { .outcome = OUTCOME_NO_PENALTY };
	for (const struct row *row = table->rows; row < table->rows + table->row_count; row++) {
		bool has_several_offsets = false;
		for (size_t i = 1; i < row->count; i++)
			has_several_offsets |= !row->cells[i].is_duplicate;
		for (size_t i = 0; i < row->count && has_several_offsets; i++)
			verdict_add_tried(&verdict, row->size, row->cells[i].offset);
	}
	return verdict;
}

struct verdict classify_passes(const struct evidence *evidence)
{
	struct table table;
	build_table(evidence, &table);
	struct fit fit = find_best_fit(&table);
	return fit.row_count ? classify_fit(&table, &fit) : classify_without_fit(&table);
}
