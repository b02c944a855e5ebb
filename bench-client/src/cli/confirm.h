/* confirm.h: the user's confirmation before a device is written to. */
#pragma once
#include "target/target.h"

/* Prints the drive, the signatures on it, and what the write option does to them. */
void print_write_warning(const struct target *target);
/* Returns whether the user typed the device's name. Otherwise prints the reason. */
[[nodiscard]] bool prompt_for_device_name(const struct target *target);
