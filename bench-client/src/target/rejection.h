/* rejection.h: the error for a target that cannot be tested, and the hints that several causes
 * share. The hints are macros so that they can be concatenated. */
#pragma once
#include "target/target.h"

#define HINT_DIRECTORY                                                                             \
	"To test a drive that is in use, name a directory on it (ext4 or XFS) without a flag."

#define HINT_ZFS                                                                                   \
	"With ZFS there are three ways:\n"                                                         \
	"  - test a drive before it joins a pool: truesector probe --destroy DEVICE\n"             \
	"  - after zpool export POOL, test a member: truesector probe --rewrite DEVICE\n"          \
	"  - from the live pool, contribute identity and read tests:\n"                            \
	"    truesector list --upload, and truesector probe DEVICE without a flag"

#define HINT_BTRFS                                                                                 \
	"With btrfs there are three ways:\n"                                                       \
	"  - test a drive before it joins a filesystem: truesector probe --destroy DEVICE\n"       \
	"  - unmount the filesystem and test a member: truesector probe --rewrite DEVICE\n"        \
	"  - while it is mounted, contribute identity and read tests:\n"                           \
	"    truesector list --upload, and truesector probe DEVICE without a flag"

#define HINT_DEVICE                                                                                \
	"Name a directory on ext4 or XFS on a plain partition of the drive, or the drive itself\n" \
	"(see truesector list): read tests need no flag, and --rewrite needs it to be idle."

#define HINT_RETRY "Check that this is the drive you meant, and run again."

/* Sets the message to "cannot test PATH (DRIVE): CAUSE", where the variadic arguments format CAUSE,
 * and the hint to "Nothing was written. HINT". Evaluates to `code`. */
#define reject_target(error, target, code, hint, ...)                                              \
	(format_rejection(error, target, hint, __VA_ARGS__), error_set_code(error, code))

[[gnu::format(printf, 4, 5)]] void format_rejection(struct error *error,
						    const struct target *target, const char *hint,
						    const char *cause_format, ...);
