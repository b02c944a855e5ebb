/* option_table.h: the one description of each option. The parser, --help, the man page and the
 * shell completions are derived from it. */
#pragma once
#include <stdint.h>

#define DEFAULT_SERVER_URL "http://127.0.0.1:8000"

enum option_id : uint8_t {
	OPTION_REWRITE,
	OPTION_DESTROY,
	OPTION_YES,
	OPTION_EXACT,
	OPTION_TESTS,
	OPTION_SUSTAINED,
	OPTION_TIMEOUT,
	OPTION_ENGINE,
	OPTION_MIN_SIZE,
	OPTION_MAX_SIZE,
	OPTION_PASS_SIZE,
	OPTION_SYNC,
	OPTION_READ,
	OPTION_WRITE,
	OPTION_JSON,
	OPTION_TABLE,
	OPTION_OUTPUT,
	OPTION_UPLOAD,
	OPTION_LOOKUP,
	OPTION_PHYSICAL_SECTOR_SIZE,
	OPTION_SERVER,
	OPTION_MODEL,
	OPTION_FIRMWARE,
	OPTION_QUIET,
	OPTION_HELP,
	OPTION_VERSION,
	OPTION_COUNT,
};

/* A set of options is a uint64_t of these bits. */
#define OPTION_BIT(name) (UINT64_C(1) << OPTION_##name)

/* Accepted by every command. */
constexpr uint64_t COMMON_OPTIONS =
	OPTION_BIT(JSON) | OPTION_BIT(SERVER) | OPTION_BIT(HELP) | OPTION_BIT(VERSION);
constexpr uint64_t EXPORT_OPTIONS = OPTION_BIT(OUTPUT) | OPTION_BIT(UPLOAD);
constexpr uint64_t IDENTITY_OPTIONS = OPTION_BIT(MODEL) | OPTION_BIT(FIRMWARE);

enum value_completion : uint8_t {
	COMPLETE_NOTHING,
	COMPLETE_FILES,
	COMPLETE_TEST_NAMES, /* a list, separated by commas */
	COMPLETE_ENGINE_NAMES,
};

struct option_descriptor {
	const char *spelling;	/* "--json" or "-l" */
	const char *value_name; /* nullptr if the option takes no value */
	const char *summary;	/* at most 59 characters, so that --help fits 80 columns */
	const char *details;	/* further sentences for the man page, or nullptr */
	enum value_completion completion;
};

extern const struct option_descriptor OPTIONS[OPTION_COUNT];

/* A name that --tests accepts. */
struct test_selector {
	const char *name;
	const char *summary;
	unsigned tests; /* bits of measure_request.tests */
};

/* Returns each registered benchmark, then "usual", "all" and "none". Past the last index, the
 * name is nullptr. */
[[nodiscard]] struct test_selector get_test_selector(unsigned index);
