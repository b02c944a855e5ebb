/* members.h: the devices that a command-line operand stands for.
 *
 * An operand is a device, a directory, or the name of a ZFS pool. A pool is found by reading the
 * label of every device that is neither in standby nor locked, or else from udev's records.
 * A device that neither source identifies may be a member, unless the labels that were read account
 * for the whole pool. It is then appended to `unread`, which the caller must report.
 *
 * Each function appends to a list, without duplicates. The caller initializes the list to {} and
 * frees its items, even on failure. */
#pragma once
#include "topology/topology.h"
#include "util/error.h"

/* Appends the device itself, the devices of the directory's filesystem, or the pool's members. */
[[nodiscard]] int topology_find_members(const struct topology *topology, const char *operand,
					struct node_list *members, struct node_list *unread,
					struct error *error);

/* Appends the whole drives under those devices. */
[[nodiscard]] int topology_find_drives(const struct topology *topology, const char *operand,
				       struct node_list *drives, struct node_list *unread,
				       struct error *error);
