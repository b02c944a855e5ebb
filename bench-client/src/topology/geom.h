/* geom.h: parsers for FreeBSD's kern.geom.conftxt and kern.geom.confxml. They make no system calls,
 * so they are built, tested and fuzzed on every system. */
#pragma once
#include "topology/usage.h"

constexpr size_t GEOM_MAX_DEPTH = 8;

struct geom_entry {
	char name[DEVICE_NAME_BYTES];
	char drive_name[DEVICE_NAME_BYTES];
	uint64_t start_bytes; /* on the drive */
	uint64_t length_bytes;
	uint32_t sector_bytes;
	enum node_kind kind;	 /* NODE_DISK, NODE_PARTITION or NODE_LABEL */
	char partition_type[32]; /* "freebsd-zfs" */
};

/* Initialize `cursor` to the text of kern.geom.conftxt, and the other fields to zero. */
struct geom_iterator {
	const char *cursor;
	struct geom_entry ancestors[GEOM_MAX_DEPTH];
	size_t ancestor_count;
};

/* Reads the next drive, partition or label, or returns false at the end. Skips mirrors, encryption
 * and everything on top of them. */
[[nodiscard]] bool geom_read_entry(struct geom_iterator *iterator, struct geom_entry *entry);

/* Finds the drive or partition `name`. A label, such as "gptid/...", resolves to its provider:
 * signatures are listed under that name, and opening a label would mark the drive as held. */
[[nodiscard]] bool geom_resolve_name(const char *conftxt, const char *name,
				     struct geom_entry *entry);

/* Copies the text of one element of a provider. Returns false if it is absent or empty. */
bool geom_read_value(const char *confxml, const char *provider, const char *element, char *text,
		     size_t text_bytes);

/* Returns the rotation rate of a drive: 0 for an SSD, or -1 if it is unknown. */
[[nodiscard]] int32_t geom_read_rotation_rpm(const char *confxml, const char *provider);

/* Reads a drive's access counts, which include mounts, pools, swap, mirrors and processes.
 * own_reader_count is the number of descriptors that this process has open on the drive. */
void geom_find_usage(const char *confxml, const char *provider, unsigned own_reader_count,
		     struct drive_usage *usage);
