/* Reads any bytes as an envelope and as a report, and prints the report. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/output/print.h"
#include "report/envelope.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);

static struct report report, reparsed;

static void check_output_is_printable(void)
{
	char *text;
	size_t length;
	FILE *stream = open_memstream(&text, &length);
	print_report(stream, &report);
	fclose(stream);
	for (size_t i = 0; i < length; i++)
		if (text[i] != '\n' && (text[i] < ' ' || text[i] > '~'))
			abort();
	free(text);
}

/* A parsed report must serialize to text that parses to the same model and pass count. */
static void check_round_trip(void)
{
	struct error error;
	json_t *json = report_to_json(&report);
	char *text = report_format_json(json);
	if (report_parse(text, strlen(text), &reparsed, &error) ||
	    strcmp(reparsed.drive.model, report.drive.model) != 0 ||
	    reparsed.measurement.pass_count != report.measurement.pass_count)
		abort();
	free(text);
	json_decref(json);
}

/* Random byte mutations rarely leave valid JSON, so two thirds of the mutations replace a number
 * with a power of two, plus or minus one. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
	char number[24];
	size_t length = snprintf(number, sizeof number, "%" PRIu64,
				 (UINT64_C(1) << rand_r(&seed) % 64) + rand_r(&seed) % 3 - 1);
	size_t start = rand_r(&seed) % (size + 1);
	while (start < size && !(start && data[start - 1] == ' ' && isdigit(data[start])))
		start++;
	size_t end = start;
	while (end < size && isdigit(data[end]))
		end++;
	if (rand_r(&seed) % 3 == 0 || start == end || size + length > capacity)
		return LLVMFuzzerMutate(data, size, capacity);
	memmove(data + start + length, data + end, size - end);
	memcpy(data + start, number, length);
	return size - (end - start) + length;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct envelope envelope;
	struct error error;
	if (sodium_init() < 0)
		abort();
	if (envelope_parse((const char *)data, size, &envelope, &error) == 0)
		envelope_free(&envelope);
	if (report_parse((const char *)data, size, &report, &error) == 0) {
		check_output_is_printable();
		check_round_trip();
	}
	return 0;
}
