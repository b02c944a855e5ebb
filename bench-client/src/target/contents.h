/* contents.h: decides whether the data on an idle drive forbids a raw write test. `drive` is the
 * whole drive, opened for reading. */
#pragma once
#include "target/target.h"

/* Fills target->signatures from the drive and each partition. Returns 0 or a negative errno. */
[[nodiscard]] int contents_read_signatures(struct target *target, struct os_handle *drive);

/* Returns the signature of a ZFS pool that has not been exported, or nullptr. */
[[nodiscard]] const struct signature *contents_find_active_pool(const struct target *target);

/* Reads the signatures and checks them. Returns 0, or a negative errno after setting *error. */
[[nodiscard]] int contents_check(struct target *target, struct os_handle *drive,
				 struct error *error);
