#include "report/store.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static int write_envelope_file(const struct envelope *envelope, const char *path,
			       struct error *error)
{
	char *text = envelope_serialize(envelope);
	int result = text ? write_file(path, text, 0666, error)
			  : error_set(error, -ENOMEM, "out of memory");
	free(text);
	return result;
}

int store_save_result(const struct envelope *envelope, const char *model, const char *directory,
		      char path[PATH_MAX], struct error *error)
{
	char timestamp[32], slug[41], name[128];
	time_t now = time(nullptr);
	strftime(timestamp, sizeof timestamp, "%Y%m%d-%H%M%S", gmtime(&now));
	snprintf(slug, sizeof slug, "%s", model[0] ? model : "drive");
	for (char *character = slug; *character; character++)
		if (!isascii(*character) || !isalnum(*character))
			*character = '-';
	snprintf(name, sizeof name, "%s-%s-%.8s.json", timestamp, slug, envelope->run_id);
	if (join_path(path, directory, name, error))
		return error->code;
	return write_envelope_file(envelope, path, error);
}

static bool is_stream(const char *path)
{
	return strcmp(path, "-") == 0 || strcmp(path, "/dev/null") == 0 ||
	       os_get_file_type(path) == OS_FILE_PIPE;
}

bool store_accepts_several_results(const char *output_path)
{
	return strcmp(output_path, "-") == 0 || os_get_file_type(output_path) == OS_FILE_DIRECTORY;
}

int store_validate_output_path(const char *output_path, struct error *error)
{
	if (!output_path[0])
		return error_set(error, -EINVAL, "--output must not be empty");
	enum os_file_type type = os_get_file_type(output_path);
	if (!is_stream(output_path) && (type == OS_FILE_BLOCK_DEVICE ||
					type == OS_FILE_CHARACTER_DEVICE || type == OS_FILE_OTHER))
		return error_set(error, -EINVAL,
				 "--output takes a file, a directory or -, and %s is a device",
				 output_path);
	return 0;
}

static int write_envelope_stream(const struct envelope *envelope, const char *path,
				 struct error *error)
{
	bool is_stdout = strcmp(path, "-") == 0;
	FILE *file = is_stdout ? stdout : fopen(path, "we");
	char *text = file ? envelope_serialize(envelope) : nullptr;
	int result = 0;
	if (!text || fputs(text, file) == EOF || fflush(file))
		result = error_set(error, -errno, "cannot write %s: %s", path, strerror(errno));
	free(text);
	if (file && !is_stdout)
		fclose(file);
	return result;
}

int store_export_result(const struct envelope *envelope, const char *model, const char *output_path,
			struct error *error)
{
	char path[PATH_MAX];
	if (store_validate_output_path(output_path, error))
		return error->code;
	if (is_stream(output_path))
		return write_envelope_stream(envelope, output_path, error);
	if (os_get_file_type(output_path) == OS_FILE_DIRECTORY)
		return store_save_result(envelope, model, output_path, path, error);
	/* Replace the target of a symbolic link, not the link. */
	return write_envelope_file(envelope, os_resolve_path(output_path, path), error);
}

int store_load_result(const char *path, struct envelope *envelope, struct error *error)
{
	if (os_get_file_type(path) == OS_FILE_BLOCK_DEVICE)
		return error_set(error, -EINVAL, "it is a drive, not a saved result");
	char *text;
	size_t length;
	if (read_file(path, ENVELOPE_MAX_BYTES, &text, &length, error))
		return error->code;
	int result = envelope_parse(text, length, envelope, error);
	free(text);
	return result;
}
