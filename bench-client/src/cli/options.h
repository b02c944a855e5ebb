/* options.h: the parsed command line. */
#pragma once
#include <stdio.h>

#include "cli/option_table.h"
#include "runner/measure.h"
#include "util/error.h"

enum output_format : uint8_t {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_TABLE,
};

/* Strings point into argv, and are nullptr for absent options. */
struct options {
	const struct command *command; /* nullptr if none was named */
	char **operands;
	size_t operand_count;
	bool help, version;

	enum output_format format;
	/* For human-readable text: stdout, or stderr if stdout carries machine-readable output. */
	FILE *message_stream;
	const char *output_path, *model, *firmware;
	char server_url[1024];		/* without a trailing slash */
	uint32_t physical_sector_bytes; /* 0 if absent */
	bool upload, lookup, yes, quiet;
	bool keeps_reported_model; /* --model then applies only to a drive that reports none */

	enum device_access access; /* DEVICE_READ without a write option */
	struct measure_request request;
};

/* Reorders argv. Sets options->command even on failure, if a command was named. */
[[nodiscard]] int options_parse(int argc, char **argv, struct options *options,
				struct error *error);
