/* guard.h: decides whether a device may be written. No option overrides these checks, and an
 * inconclusive check is a failure. An int function returns 0, or a negative errno after setting
 * *error. */
#pragma once
#include "target/target.h"

/* Runs every check, and claims the whole drive until target_release(). */
[[nodiscard]] int guard_claim_drive(struct target *target, struct error *error);

/* Checks that no other process has opened or written the drive since guard_claim_drive(). */
[[nodiscard]] int guard_recheck_drive(struct target *target, struct error *error);

/* Sets target->in_use and target->usage_text, for read tests, which a drive in use may have. */
void guard_record_usage(struct target *target);

/* For tests that do not claim the drive: keeps other instances of this program from sending it an
 * IDENTIFY command. Does nothing if the user may not open the drive. */
void guard_lock_shared(struct target *target);
