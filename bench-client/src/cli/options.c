#include "cli/options.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "identify/drive.h"
#include "os/os.h"
#include "report/store.h"
#include "util/text.h"
#include "util/units.h"

static_assert(OPTION_COUNT <= OS_MAX_OPTIONS);

/* For each option: its value, "" if it takes none, or nullptr if it is absent. */
typedef const char *option_values[OPTION_COUNT];

/* The first operand names the command. */
static int add_operand(char *word, struct options *options, struct error *error)
{
	if (options->command) {
		options->operands[options->operand_count++] = word;
	} else if (strcmp(word, "help") == 0) {
		options->help = true;
	} else {
		options->command = find_command(word);
		if (!options->command)
			return error_set(error, -EINVAL, "\"%s\" is not a command", word);
	}
	return 0;
}

static int read_arguments(int argc, char **argv, option_values values, struct options *options,
			  struct error *error)
{
	struct os_argument_reader reader = { .argc = argc, .argv = argv };
	struct os_option syntax[OPTION_COUNT];
	for (enum option_id id = 0; id < OPTION_COUNT; id++)
		syntax[id] = (struct os_option){ OPTIONS[id].spelling, OPTIONS[id].value_name };
	for (;;) {
		/* -h means --help, except after a command that takes phybs's -h MAX. */
		bool h_is_help = !options->command ||
				 !command_accepts_option(options->command, OPTION_MAX_SIZE);
		syntax[OPTION_MAX_SIZE].takes_value = !h_is_help;
		struct os_argument argument = os_read_argument(&reader, syntax, OPTION_COUNT);
		enum option_id id = argument.option_index;
		switch (argument.type) {
		case OS_ARGUMENT_END:
			return 0;
		case OS_ARGUMENT_UNKNOWN_OPTION:
			return error_set(error, -EINVAL, "%s is not an option", argument.word);
		case OS_ARGUMENT_MISSING_VALUE:
			return error_set(error, -EINVAL, "%s needs a value",
					 id == OPTION_MAX_SIZE ? "-h is phybs's largest size, and"
							       : argument.word);
		case OS_ARGUMENT_OPERAND:
			if (add_operand(argument.word, options, error))
				return error->code;
			break;
		case OS_ARGUMENT_OPTION:
			if (id == OPTION_DESTROY && strcmp(argument.word, "--destroy") != 0)
				return error_set(error, -EINVAL, "--destroy must be spelled out");
			if (id == OPTION_MAX_SIZE && h_is_help)
				id = OPTION_HELP;
			values[id] = OPTIONS[id].value_name ? argument.value : "";
		}
	}
}

static int validate_command(option_values values, const struct options *options,
			    struct error *error)
{
	const struct command *command = options->command;
	for (enum option_id id = 0; id < OPTION_COUNT; id++)
		if (values[id] && !command_accepts_option(command, id))
			return error_set(error, -EINVAL, "%s does not take %s", command->name,
					 OPTIONS[id].spelling);
	if (options->operand_count == 0 && !command->operand_is_optional &&
	    !(command->operand_is_model && values[OPTION_MODEL]))
		return error_set(error, -EINVAL, "%s needs a %s", command->name,
				 command->operand_name);
	if (options->operand_count > 1 && !command->operand_repeats)
		return error_set(error, -EINVAL, "%s takes one %s, and \"%s\" is a second",
				 command->name, command->operand_name, options->operands[1]);
	return 0;
}

static int parse_output_options(option_values values, struct options *options, struct error *error)
{
	const char *path = values[OPTION_OUTPUT];
	bool to_stdout = path && (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0);
	int stdout_option_count = !!values[OPTION_JSON] + !!values[OPTION_TABLE] + to_stdout;
	if (stdout_option_count > 1)
		return error_set(error, -EINVAL,
				 "standard output takes one of --json, --table and --output -");
	options->output_path = to_stdout ? "-" : path;
	options->message_stream = stdout_option_count ? stderr : stdout;
	options->format = values[OPTION_JSON]	 ? FORMAT_JSON
			  : values[OPTION_TABLE] ? FORMAT_TABLE
						 : FORMAT_TEXT;
	options->quiet = values[OPTION_QUIET];
	return path ? store_validate_output_path(options->output_path, error) : 0;
}

static int parse_server_options(option_values values, struct options *options, struct error *error)
{
	const char *url = getenv("TRUESECTOR_SERVER");
	if (values[OPTION_SERVER] || !url || !url[0])
		url = values[OPTION_SERVER] ? values[OPTION_SERVER] : DEFAULT_SERVER_URL;
	size_t length = strlen(url);
	while (length && url[length - 1] == '/')
		length--;
	if (length >= sizeof options->server_url)
		return error_set(error, -EINVAL, "the server URL is longer than %zu bytes",
				 sizeof options->server_url - 1);
	memcpy(options->server_url, url, length);
	options->upload = values[OPTION_UPLOAD];
	options->lookup = values[OPTION_LOOKUP];
	if ((options->upload || options->lookup || options->command->uses_server) &&
	    strncasecmp(options->server_url, "http://", 7) != 0 &&
	    strncasecmp(options->server_url, "https://", 8) != 0)
		return error_set(error, -EINVAL,
				 "the server URL must start with http:// or https://, got \"%s\"",
				 url);
	return 0;
}

/* Accepts an absent option, or non-blank printable ASCII that fits a buffer of buffer_bytes. */
static int validate_identity_option(option_values values, enum option_id id, size_t buffer_bytes,
				    struct error *error)
{
	const char *text = values[id];
	if (!text)
		return 0;
	size_t length = 0;
	while (text[length] >= ' ' && text[length] <= '~')
		length++;
	if (text[length] || length == strspn(text, " ") || length >= buffer_bytes)
		return error_set(error, -EINVAL,
				 "%s must be 1 to %zu printable ASCII characters, got \"%s\"",
				 OPTIONS[id].spelling, buffer_bytes - 1, text);
	return 0;
}

static int parse_identity_options(option_values values, struct options *options,
				  struct error *error)
{
	const struct drive *drive = nullptr; /* only for sizeof */
	options->model = values[OPTION_MODEL];
	options->firmware = values[OPTION_FIRMWARE];
	if (options->firmware && !options->model && !options->command->operand_is_model)
		return error_set(error, -EINVAL, "--firmware needs --model too");
	if (validate_identity_option(values, OPTION_MODEL, sizeof drive->model, error))
		return error->code;
	return validate_identity_option(values, OPTION_FIRMWARE, sizeof drive->firmware, error);
}

static int parse_access_options(option_values values, struct options *options, struct error *error)
{
	bool reads = values[OPTION_READ], writes = values[OPTION_WRITE] || values[OPTION_DESTROY];
	if (values[OPTION_REWRITE] && writes && !reads)
		return error_set(error, -EINVAL,
				 "--rewrite keeps the data and %s does not: choose one",
				 values[OPTION_DESTROY] ? "--destroy" : "-w");
	options->access = values[OPTION_REWRITE] || (reads && writes) ? DEVICE_REWRITE
			  : writes				      ? DEVICE_DESTROY
								      : DEVICE_READ;
	options->request.read_only = reads && options->access == DEVICE_READ;
	options->yes = values[OPTION_YES];
	return 0;
}

static int parse_size_option(option_values values, enum option_id id, uint64_t *bytes,
			     struct error *error)
{
	if (values[id] && !parse_size(values[id], bytes))
		return error_set(error, -EINVAL,
				 "%s must be a size such as 4096, 8K, 128M or 2G, got \"%s\"",
				 OPTIONS[id].spelling, values[id]);
	return 0;
}

static int parse_physical_sector_size(const char *text, struct options *options,
				      struct error *error)
{
	uint64_t bytes = 0;
	if (text && (!parse_size(text, &bytes) || bytes < 512 || bytes > 64 * KIB ||
		     !is_usable_sector_size((uint32_t)bytes)))
		return error_set(
			error, -EINVAL,
			"--physical-sector-size must be a power of two from 512 to 64K, got \"%s\"",
			text);
	options->physical_sector_bytes = (uint32_t)bytes;
	return 0;
}

static int parse_timeout(const char *text, uint64_t *timeout_ns, struct error *error)
{
	constexpr long MAX_SECONDS = MEASURE_MAX_TIMEOUT_NS / SECOND_NS;
	char *end;
	long seconds = strtol(text, &end, 10);
	if (*end || seconds < 1 || seconds > MAX_SECONDS)
		return error_set(error, -EINVAL,
				 "--timeout must be from 1 to %ld seconds, got \"%s\"", MAX_SECONDS,
				 text);
	*timeout_ns = seconds * SECOND_NS;
	return 0;
}

static int parse_engine(const char *name, enum queue_engine *engine, struct error *error)
{
	for (*engine = ENGINE_IO_URING; *engine < ARRAY_LENGTH(ENGINE_NAMES); ++*engine)
		if (strcmp(name, ENGINE_NAMES[*engine]) == 0)
			return 0;
	return error_set(error, -EINVAL, "--engine must be io_uring or threads, got \"%s\"", name);
}

static int parse_test_list(const char *list, unsigned *tests, struct error *error)
{
	*tests = 0;
	do {
		size_t length = strcspn(list, ",");
		struct test_selector selector;
		for (unsigned i = 0; (selector = get_test_selector(i)).name; i++)
			if (strlen(selector.name) == length &&
			    strncmp(selector.name, list, length) == 0)
				break;
		if (!selector.name)
			return error_set(error, -EINVAL, "there is no test \"%.*s\"", (int)length,
					 list);
		*tests |= selector.tests;
		list += length;
	} while (*list++);
	return 0;
}

static int parse_request_options(option_values values, struct options *options, struct error *error)
{
	struct measure_request *request = &options->request;
	*request = measure_get_defaults(values[OPTION_EXACT] ? METHOD_EXACT
							     : options->command->method);
	randombytes_buf(&request->seed, sizeof request->seed);
	request->synchronous = values[OPTION_SYNC];
	if ((values[OPTION_TESTS] &&
	     parse_test_list(values[OPTION_TESTS], &request->tests, error)) ||
	    (values[OPTION_TIMEOUT] &&
	     parse_timeout(values[OPTION_TIMEOUT], &request->timeout_ns, error)) ||
	    (values[OPTION_ENGINE] &&
	     parse_engine(values[OPTION_ENGINE], &request->engine, error)) ||
	    parse_size_option(values, OPTION_MIN_SIZE, &request->min_size_bytes, error) ||
	    parse_size_option(values, OPTION_MAX_SIZE, &request->max_size_bytes, error) ||
	    parse_size_option(values, OPTION_PASS_SIZE, &request->pass_bytes, error) ||
	    parse_size_option(values, OPTION_SUSTAINED, &request->sustained_bytes, error))
		return error->code;
	if (values[OPTION_SUSTAINED])
		request->tests |= TEST_SUSTAINED;
	return 0;
}

int options_parse(int argc, char **argv, struct options *options, struct error *error)
{
	option_values values = {};
	/* Operands are collected in the elements of argv that have already been read. */
	*options = (struct options){ .operands = argv + 1 };
	if (read_arguments(argc, argv, values, options, error))
		return error->code;
	options->help |= values[OPTION_HELP] != nullptr;
	options->version = values[OPTION_VERSION];
	if (options->help || options->version)
		return 0;
	if (!options->command)
		return error_set(error, -EINVAL, "a command is needed");
	if (validate_command(values, options, error) ||
	    parse_output_options(values, options, error) ||
	    parse_server_options(values, options, error) ||
	    parse_identity_options(values, options, error) ||
	    parse_physical_sector_size(values[OPTION_PHYSICAL_SECTOR_SIZE], options, error) ||
	    parse_request_options(values, options, error))
		return error->code;
	return parse_access_options(values, options, error);
}
