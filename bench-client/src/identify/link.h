/* link.h: what a drive's link to the host can carry. */
#pragma once
#include "identify/drive.h"
#include "util/units.h"

/* Returns whether the link runs below the rate or the width that the drive supports. */
[[nodiscard]] bool link_is_degraded(const struct drive_link *link);

/* Returns the payload rate of a degraded link or of a USB link, which may be slower than the drive
 * behind it. Returns 0 for any other link: its limit is part of the model's own speed. */
[[nodiscard]] uint64_t link_get_limit_bytes_per_second(const struct drive_link *link);

[[nodiscard]] const char *link_get_type_label(const struct drive_link *link); /* "SATA" */
/* Both give "480 Mb/s", "1.5 Gb/s" or "8 GT/s x4". */
[[nodiscard]] struct short_text link_format_speed(const struct drive_link *link);
[[nodiscard]] struct short_text link_format_max_speed(const struct drive_link *link);
