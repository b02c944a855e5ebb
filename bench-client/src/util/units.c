#include "util/units.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char PREFIXES[] = "KMGT";

bool parse_size(const char *text, uint64_t *bytes)
{
	if (!isdigit((unsigned char)text[0]))
		return false;
	char *suffix;
	uint64_t number = strtoull(text, &suffix, 10);
	const char *prefix = *suffix ? strchr(PREFIXES, toupper((unsigned char)*suffix)) : nullptr;
	int shift = prefix ? 10 * (int)(prefix - PREFIXES + 1) : 0;
	if (prefix)
		suffix += strcasecmp(suffix + 1, "iB") == 0 ? 2 : 1;
	*bytes = number << shift;
	return number > 0 && number <= (uint64_t)INT64_MAX >> shift &&
	       (!*suffix || strcasecmp(suffix, "B") == 0);
}

struct short_text format_size(uint64_t bytes)
{
	struct short_text result;
	double amount = bytes;
	int prefix = -1;
	for (; amount >= 1024 && PREFIXES[prefix + 1]; prefix++)
		amount /= 1024;
	if (prefix < 0)
		snprintf(result.text, sizeof result.text, "%.0f bytes", amount);
	else
		snprintf(result.text, sizeof result.text, "%.*f %ciB",
			 amount < 10 && amount != floor(amount), amount, PREFIXES[prefix]);
	return result;
}

struct short_text format_capacity(uint64_t bytes)
{
	struct short_text result;
	static const char *const UNITS[] = { "bytes", "kB", "MB", "GB", "TB", "PB", "EB" };
	double amount = bytes;
	size_t unit = 0;
	for (; amount >= 999.5; unit++)
		amount /= 1000;
	snprintf(result.text, sizeof result.text, "%.*f %s", unit > 0 && amount < 9.95, amount,
		 UNITS[unit]);
	return result;
}

struct short_text format_latency(double ns)
{
	struct short_text result;
	if (ns < 1e6)
		snprintf(result.text, sizeof result.text, "%.*f us", ns < 1e4, ns / 1e3);
	else
		snprintf(result.text, sizeof result.text, "%.1f ms", ns / 1e6);
	return result;
}

struct short_text format_duration(double seconds)
{
	struct short_text result;
	double minutes = round(seconds / 60);
	if (seconds < 100)
		snprintf(result.text, sizeof result.text, "%.0f s", ceil(seconds));
	else if (minutes < 100)
		snprintf(result.text, sizeof result.text, "%.0f min", minutes);
	else
		snprintf(result.text, sizeof result.text, "%.0f h %.0f min", floor(minutes / 60),
			 fmod(minutes, 60));
	return result;
}
