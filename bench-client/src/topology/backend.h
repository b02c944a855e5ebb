/* backend.h: the interface between src/topology and the system-specific code in src/os. Unless
 * noted, an int function returns 0 or a negative errno. */
#pragma once
#include "topology/signatures.h"
#include "topology/usage.h"

/* Implemented in topology.c, for the os_scan functions. */

/* Returns a new node, or nullptr if memory runs out. `disk` is nullptr for a whole device. */
[[nodiscard]] struct topology_node *topology_add_node(struct topology *topology, const char *name,
						      enum node_kind kind,
						      struct topology_node *disk);
/* Sorts the nodes. Lookups and topology_add_edge() work only after this. */
void topology_build_index(struct topology *topology);
[[nodiscard]] int topology_add_edge(struct topology *topology, struct topology_node *upper,
				    const char *lower_name);
/* Copies `mount` and its path, and takes ownership of its members. */
[[nodiscard]] int topology_add_mount(struct topology *topology, struct mount mount);

/* Implemented by each system. topology_scan() calls the first three in this order. */

[[nodiscard]] int os_scan_devices(struct topology *topology);
[[nodiscard]] int os_scan_edges(struct topology *topology);
[[nodiscard]] int os_scan_mounts(struct topology *topology);

/* The caller frees table->segments and table->stripes, even on failure. -EACCES if it needs root.
 */
[[nodiscard]] int os_read_segment_table(const struct topology_node *volume,
					struct segment_table *table);

/* Gets the file or device that a loop device is attached to; -ENXIO if it is detached. This is not
 * part of the scan, because it may have to open the loop device. */
[[nodiscard]] int os_get_loop_backing(const char *loop_name, struct file_id *id);

/* Gets the offset of an active array's data on one of its members. */
[[nodiscard]] int os_get_md_data_offset(const char *array_name, const char *member_name,
					uint64_t *offset_bytes);

enum pool_membership : uint8_t {
	MEMBERSHIP_UNKNOWN,
	MEMBERSHIP_ABSENT,
	MEMBERSHIP_PRESENT,
};

/* Returns whether udev has recorded the device as a member of that ZFS pool. Needs no root. */
[[nodiscard]] enum pool_membership os_get_recorded_membership(const char *name,
							      const char *pool_name);

constexpr size_t MAX_PASS_THROUGH_NODES = 3;

/* Stores the character devices that send raw commands to a drive, and returns their count. */
[[nodiscard]] size_t os_list_pass_through_nodes(const char *name,
						struct file_id ids[static MAX_PASS_THROUGH_NODES]);

/* Updates *usage with a use that the graph does not show: swap, an export or a process. If
 * `open_devices` is not nullptr, it replaces the search of every process. */
void os_find_usage(const struct access_paths *paths, const struct open_devices *open_devices,
		   struct drive_usage *usage);

/* Lists the devices that other processes have open. The caller frees open_devices->ids. */
void os_list_open_devices(struct open_devices *open_devices);

/* Adds the signatures in `range`, other than ZFS labels, to `list`. -E2BIG if `list` is full. */
[[nodiscard]] int os_scan_signatures(const struct signature_range *range,
				     struct signature_list *list);

/* Reports opens of access paths, and system suspends. */
struct os_monitor;

enum monitor_event : uint8_t {
	MONITOR_NO_EVENT,
	MONITOR_OPENED,
	MONITOR_WRITER_CLOSED, /* or events were lost */
	MONITOR_SUSPENDED,
};

/* Also claims each PATH_REDUNDANT disk; -EBUSY if one is already claimed. */
[[nodiscard]] int os_open_monitor(const struct access_paths *paths, struct os_monitor **monitor);
/* Returns the most severe event since the last call. Does not block. */
[[nodiscard]] enum monitor_event os_poll_monitor(struct os_monitor *monitor);
void os_close_monitor(struct os_monitor *monitor); /* accepts nullptr */
