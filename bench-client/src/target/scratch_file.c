/* Creates the scratch file, writes all but its reserve, and maps its extents to the drive. */
#include "core/arithmetic.h"
#include "core/timings.h"
#include "io/direct_device.h"
#include "os/filesystem.h"
#include "target/internal.h"
#include "target/rejection.h"
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

constexpr size_t FILL_REQUEST_BYTES = MIB;
constexpr uint64_t ALLOCATION_MARGIN_BYTES = 8 * MIB;

struct scratch_file {
	const struct target *target;
	struct error *error;
	struct os_handle *handle;
	uint64_t size_bytes;
	struct extent *extents; /* each is at least 1 MiB long, which bounds their count */
	size_t extent_count;
	uint64_t test_area_bytes; /* the total length of `extents` */
	uint64_t reserve_bytes;	  /* how much of that, at the end, stays unwritten */
};

/* Sets the error "the scratch file could not be ACTION", and returns `code`. */
static int fail_action(const struct scratch_file *file, int code, const char *action)
{
	bool is_full = code == -ENOSPC || code == -EDQUOT || code == -EFBIG;
	const char *hint = is_full ? "The scratch file is gone. Free some space and run again."
				   : "The scratch file is gone.";
	return reject_target(file->error, file->target, code, hint,
			     "the scratch file could not be %s: %s", action, strerror(-code));
}

/* Splits `source` where its mapping to the drive is not contiguous, and adds the whole MiBs. */
static int add_extent(struct scratch_file *file, struct file_extent source)
{
	for (uint64_t done_bytes = 0; source.length_bytes - done_bytes >= MIB;) {
		struct mapped_range range;
		int code = directory_map_offset(
			file->target, source.device_offset_bytes + done_bytes, &range, file->error);
		if (code)
			return code;
		uint64_t length_bytes =
			min_i64(source.length_bytes - done_bytes, range.length_bytes);
		struct extent extent = extent_trim((struct extent){
			source.file_offset_bytes + done_bytes, range.offset_bytes, length_bytes });
		if (extent.length_bytes > 0) {
			file->extents[file->extent_count++] = extent;
			file->test_area_bytes += extent.length_bytes;
		}
		done_bytes += length_bytes;
	}
	return 0;
}

static bool is_contiguous(const struct file_extent *first, const struct file_extent *second)
{
	return second->file_offset_bytes == first->file_offset_bytes + first->length_bytes &&
	       second->device_offset_bytes == first->device_offset_bytes + first->length_bytes;
}

/* Merges contiguous `sources`, and adds the results to file->extents. */
static int add_merged_extents(struct scratch_file *file, const struct file_extent *sources,
			      size_t source_count, bool includes_unwritten)
{
	struct file_extent merged = {};
	for (size_t i = 0; i < source_count; i++) {
		if (sources[i].is_unwritten && !includes_unwritten)
			continue;
		if (is_contiguous(&merged, &sources[i])) {
			merged.length_bytes += sources[i].length_bytes;
			continue;
		}
		int code = add_extent(file, merged);
		if (code)
			return code;
		merged = sources[i];
	}
	return add_extent(file, merged);
}

static int compare_drive_offsets(const void *left, const void *right)
{
	uint64_t left_bytes = ((const struct extent *)left)->drive_bytes;
	uint64_t right_bytes = ((const struct extent *)right)->drive_bytes;
	return (left_bytes > right_bytes) - (left_bytes < right_bytes);
}

/* Rebuilds file->extents, in ascending order on the drive. */
static int map_extents(struct scratch_file *file, bool includes_unwritten)
{
	free(file->extents);
	file->extents = calloc(file->size_bytes / MIB + 1, sizeof(*file->extents));
	file->extent_count = 0;
	file->test_area_bytes = 0;
	if (!file->extents)
		return fail_action(file, -ENOMEM, "mapped");
	struct file_extent *sources = nullptr;
	size_t source_count = 0;
	int code = os_list_file_extents(file->handle, file->size_bytes, &sources, &source_count);
	code = code ? fail_action(file, code, "mapped")
		    : add_merged_extents(file, sources, source_count, includes_unwritten);
	free(sources);
	qsort(file->extents, file->extent_count, sizeof(*file->extents), compare_drive_offsets);
	return code;
}

/* Trimming shortens every extent, so this grows the file until the test area is large enough. */
static int allocate_test_area(struct scratch_file *file, uint64_t requested_bytes)
{
	uint64_t max_size_bytes = file->target->test_area_bytes;
	requested_bytes = requested_bytes < max_size_bytes ? requested_bytes : max_size_bytes;
	int code = 0;
	while (!code && file->test_area_bytes < requested_bytes &&
	       file->size_bytes < max_size_bytes) {
		uint64_t growth_bytes =
			requested_bytes - file->test_area_bytes + ALLOCATION_MARGIN_BYTES;
		file->size_bytes = min_i64(max_size_bytes, file->size_bytes + growth_bytes);
		code = os_allocate_file(file->handle, file->size_bytes);
		code = code ? fail_action(file, code, "allocated") : map_extents(file, true);
	}
	return code;
}

/* Writes `data` over the extents, up to the reserve. Returns 0 or a negative errno, and does not
 * set file->error. */
static int write_extents(const struct scratch_file *file, const void *data,
			 const struct target_request *request)
{
	uint64_t done_bytes = 0, total_bytes = file->test_area_bytes - file->reserve_bytes;
	for (size_t i = 0; i < file->extent_count; i++) {
		const struct extent *extent = &file->extents[i];
		for (uint64_t offset_bytes = 0;
		     offset_bytes < extent->length_bytes && done_bytes < total_bytes;
		     offset_bytes += FILL_REQUEST_BYTES) {
			if (request->stop && *request->stop)
				return -EINTR;
			int64_t written_bytes = os_write_at(file->handle, data, FILL_REQUEST_BYTES,
							    extent->file_bytes + offset_bytes);
			if (written_bytes != (int64_t)FILL_REQUEST_BYTES)
				return written_bytes < 0 ? (int)written_bytes : -EIO;
			done_bytes += FILL_REQUEST_BYTES;
			if (request->progress)
				request->progress(request->context, done_bytes, total_bytes);
		}
	}
	return os_sync_file(file->handle);
}

/* The first write to an unwritten extent would also time the filesystem's metadata update. */
static int fill_test_area(const struct scratch_file *file, const struct target_request *request)
{
	void *data = aligned_alloc(DEVICE_BUFFER_ALIGNMENT, FILL_REQUEST_BYTES);
	if (!data)
		return fail_action(file, -ENOMEM, "written");
	randombytes_buf(data, FILL_REQUEST_BYTES);
	int code = write_extents(file, data, request);
	free(data);
	return code ? fail_action(file, code, "written") : 0;
}

static int prepare_file(struct scratch_file *file, const struct target_request *request)
{
	uint64_t area_bytes = max_i64(request->test_area_bytes, MIB);
	int code = allocate_test_area(file, area_bytes + request->reserve_bytes);
	if (request->reserve_bytes)
		file->reserve_bytes = max_i64(file->test_area_bytes - area_bytes, 0);
	if (!code)
		code = fill_test_area(file, request);
	/* Map it again, in case the filesystem moved an extent when it was written. */
	if (!code)
		code = map_extents(file, file->reserve_bytes > 0);
	if (!code && file->extent_count == 0)
		return reject_target(file->error, file->target, -ERANGE, HINT_DEVICE,
				     "its filesystem has no free extent of 1 MiB or more");
	return code;
}

int scratch_file_open(struct target *target, const struct target_request *request,
		      struct device **device, struct error *error)
{
	struct scratch_file file = { .target = target, .error = error };
	int code = os_create_scratch_file(target->handles->path, &file.handle);
	if (code)
		return fail_action(&file, code, "created");
	code = prepare_file(&file, request);
	if (code)
		os_close_handle(file.handle);
	else if (direct_device_open(file.handle, target->drive.name, DEVICE_SCRATCH,
				    target->logical_sector_bytes, file.extents, file.extent_count,
				    device) != 0)
		code = fail_action(&file, -ENOMEM, "mapped");
	else
		(*device)->reserve_bytes = file.reserve_bytes;
	free(file.extents);
	return code;
}
