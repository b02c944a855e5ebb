/* store.h: signed results on disk. */
#pragma once
#include "report/envelope.h"
#include "report/files.h"

/* Saves `envelope` in `directory` as TIME-MODEL-ID.json, and stores the file's path in `path`. */
[[nodiscard]] int store_save_result(const struct envelope *envelope, const char *model,
				    const char *directory, char path[PATH_MAX],
				    struct error *error);

/* Rejects an empty path, and a device, which --output must never write to or replace. */
[[nodiscard]] int store_validate_output_path(const char *output_path, struct error *error);
/* Writes `envelope` to a file, a directory, a pipe, or standard output for "-". */
[[nodiscard]] int store_export_result(const struct envelope *envelope, const char *model,
				      const char *output_path, struct error *error);

/* Reads `path`, or standard input for "-", and verifies the signature. */
[[nodiscard]] int store_load_result(const char *path, struct envelope *envelope,
				    struct error *error);
/* Returns whether a second store_export_result() would keep the first one's result. */
[[nodiscard]] bool store_accepts_several_results(const char *output_path);
