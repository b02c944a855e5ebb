#include <getopt.h>

#include "os/os.h"
#include "util/text.h"

constexpr int OPERAND_CODE = 1; /* returned for operands if the option string starts with '-' */
constexpr int FIRST_LONG_OPTION_CODE = 256;

static size_t get_option_index(const struct os_option *options, int code)
{
	if (code >= FIRST_LONG_OPTION_CODE)
		return code - FIRST_LONG_OPTION_CODE;
	size_t index = 0;
	while (options[index].spelling[1] != code)
		index++;
	return index;
}

static int call_getopt(const struct os_argument_reader *reader, const struct os_option *options,
		       size_t option_count)
{
	struct option long_options[OS_MAX_OPTIONS + 1] = {}, *next = long_options;
	char short_options[2 * OS_MAX_OPTIONS + 3] = "-:";
	for (size_t i = 0; i < option_count; i++) {
		if (options[i].spelling[1] == '-')
			*next++ = (struct option){ options[i].spelling + 2, options[i].takes_value,
						   nullptr, FIRST_LONG_OPTION_CODE + i };
		else
			text_append(short_options, sizeof short_options, "%c%s",
				    options[i].spelling[1], options[i].takes_value ? ":" : "");
	}
	return getopt_long(reader->argc, reader->argv, short_options, long_options, nullptr);
}

struct os_argument os_read_argument(struct os_argument_reader *reader,
				    const struct os_option *options, size_t option_count)
{
	if (!reader->started)
		optind = 0; /* resets getopt's internal state */
	reader->started = true;
	char *word = reader->argv[optind ? optind : 1];
	int code = reader->options_ended ? -1 : call_getopt(reader, options, option_count);
	switch (code) {
	case -1:
		reader->options_ended = true;
		if (optind >= reader->argc)
			return (struct os_argument){ .type = OS_ARGUMENT_END };
		return (struct os_argument){ OS_ARGUMENT_OPERAND, .word = reader->argv[optind++] };
	case OPERAND_CODE:
		return (struct os_argument){ OS_ARGUMENT_OPERAND, .word = optarg };
	case '?':
		return (struct os_argument){ OS_ARGUMENT_UNKNOWN_OPTION, .word = word };
	case ':':
		return (struct os_argument){ OS_ARGUMENT_MISSING_VALUE,
					     get_option_index(options, optopt), .word = word };
	default:
		return (struct os_argument){ OS_ARGUMENT_OPTION, get_option_index(options, code),
					     word, optarg };
	}
}
