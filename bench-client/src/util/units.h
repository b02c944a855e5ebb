/* units.h: parsing and formatting of sizes and durations. */
#pragma once
#include <stdint.h>

/* Returned by value, so that one printf call can take several. */
struct short_text {
	char text[32];
};

/* Parses "4096", "4K" or "128MiB", in powers of 1024 as phybs does. Returns false for 0 and for
 * invalid text. */
[[nodiscard]] bool parse_size(const char *text, uint64_t *bytes);

struct short_text format_size(uint64_t bytes);	   /* "512 bytes", "4 KiB", "1.5 GiB" */
struct short_text format_capacity(uint64_t bytes); /* decimal, as drives are sold: "2.0 TB" */
struct short_text format_latency(double ns);	   /* "85 us", "12.4 ms" */
struct short_text format_duration(double seconds); /* "40 s", "12 min", "3 h 30 min" */
