#include "identify/link.h"

#include "core/arithmetic.h"
#include "util/text.h"

/* Up to this line rate, a byte takes 10 bits. Faster links lose at most 3% to their encoding. */
constexpr uint64_t MAX_8B10B_BITS_PER_SECOND = 6'000'000'000;

bool link_is_degraded(const struct drive_link *link)
{
	return link->bits_per_second &&
	       (link->bits_per_second < link->max_bits_per_second || link->lanes < link->max_lanes);
}

uint64_t link_get_limit_bytes_per_second(const struct drive_link *link)
{
	if (link->type != DRIVE_LINK_USB && !link_is_degraded(link))
		return 0;
	uint64_t bits_per_byte = link->bits_per_second <= MAX_8B10B_BITS_PER_SECOND ? 10 : 8;
	return link->bits_per_second / bits_per_byte * link->lanes;
}

const char *link_get_type_label(const struct drive_link *link)
{
	static const char *const LABELS[] = { [DRIVE_LINK_UNKNOWN] = "drive's",
					      [DRIVE_LINK_SATA] = "SATA",
					      [DRIVE_LINK_PCIE] = "PCIe",
					      [DRIVE_LINK_USB] = "USB" };
	return LABELS[link->type];
}

static struct short_text format_speed(enum drive_link_type type, double bits_per_second,
				      uint32_t lanes)
{
	struct short_text speed;
	if (type == DRIVE_LINK_PCIE)
		text_format(speed.text, sizeof speed.text, "%g GT/s x%u", bits_per_second / 1e9,
			    lanes);
	else if (bits_per_second < 1e9)
		text_format(speed.text, sizeof speed.text, "%g Mb/s", bits_per_second / 1e6);
	else
		text_format(speed.text, sizeof speed.text, "%g Gb/s", bits_per_second / 1e9);
	return speed;
}

struct short_text link_format_speed(const struct drive_link *link)
{
	return format_speed(link->type, link->bits_per_second, link->lanes);
}

struct short_text link_format_max_speed(const struct drive_link *link)
{
	return format_speed(link->type, max_i64(link->max_bits_per_second, link->bits_per_second),
			    max_i64(link->max_lanes, link->lanes));
}
