/* The formats are defined by FreeBSD's sys/geom/geom_dump.c. */
#include "topology/geom.h"
#include "util/text.h"
#include <stdlib.h>
#include <string.h>

/* Indexes in "1 PART ada0p1 524288 512 i 1 o 20480 ty freebsd-boot". */
constexpr size_t FIELD_DEPTH = 0;
constexpr size_t FIELD_CLASS = 1;
constexpr size_t FIELD_NAME = 2;
constexpr size_t FIELD_LENGTH = 3;
constexpr size_t FIELD_SECTOR_SIZE = 4;
constexpr size_t FIELD_OFFSET = 8;
constexpr size_t FIELD_TYPE = 10;
constexpr size_t FIELD_COUNT = 11;

/* Returns false if the line is to be skipped. */
static bool parse_line(struct geom_iterator *iterator, char *line, struct geom_entry *entry)
{
	const char *fields[FIELD_COUNT];
	for (size_t i = 0; i < FIELD_COUNT; i++)
		fields[i] = line ? strsep(&line, " ") : "";
	size_t depth = strtoul(fields[FIELD_DEPTH], nullptr, 10);
	if (depth > iterator->ancestor_count || depth >= GEOM_MAX_DEPTH)
		return false;
	iterator->ancestor_count = depth;
	const char *name = fields[FIELD_NAME];
	if (!name[0] || (depth > 0 && !text_is_one_of(fields[FIELD_CLASS], "PART LABEL")))
		return false;
	*entry = (struct geom_entry){
		.length_bytes = strtoull(fields[FIELD_LENGTH], nullptr, 10),
		.sector_bytes = (uint32_t)strtoul(fields[FIELD_SECTOR_SIZE], nullptr, 10),
		.kind = NODE_DISK,
	};
	text_copy_field(entry->name, sizeof(entry->name), name, strlen(name));
	memcpy(entry->drive_name, depth ? iterator->ancestors[0].name : entry->name,
	       sizeof(entry->drive_name));
	if (depth > 0) {
		entry->kind =
			strcmp(fields[FIELD_CLASS], "PART") == 0 ? NODE_PARTITION : NODE_LABEL;
		entry->start_bytes = iterator->ancestors[depth - 1].start_bytes +
				     strtoull(fields[FIELD_OFFSET], nullptr, 10);
	}
	if (entry->kind == NODE_PARTITION)
		text_copy_field(entry->partition_type, sizeof(entry->partition_type),
				fields[FIELD_TYPE], strlen(fields[FIELD_TYPE]));
	iterator->ancestors[iterator->ancestor_count++] = *entry;
	return true;
}

bool geom_read_entry(struct geom_iterator *iterator, struct geom_entry *entry)
{
	while (*iterator->cursor) {
		char line[512];
		size_t length = strcspn(iterator->cursor, "\n");
		text_copy_field(line, sizeof(line), iterator->cursor, length);
		iterator->cursor += length + (iterator->cursor[length] == '\n');
		if (parse_line(iterator, line, entry))
			return true;
	}
	return false;
}

static bool has_kernel_name(const struct geom_entry *entry)
{
	return text_starts_with(entry->name, entry->drive_name);
}

/* A label that is stored on its provider hides the provider's last sector. */
static bool is_label_of(const struct geom_entry *label, const struct geom_entry *provider)
{
	return strcmp(provider->drive_name, label->drive_name) == 0 && has_kernel_name(provider) &&
	       provider->start_bytes == label->start_bytes &&
	       provider->length_bytes - label->length_bytes <= provider->sector_bytes;
}

bool geom_resolve_name(const char *conftxt, const char *name, struct geom_entry *entry)
{
	struct geom_iterator iterator = { .cursor = conftxt };
	do {
		if (!geom_read_entry(&iterator, entry))
			return false;
	} while (strcmp(entry->name, name) != 0);
	iterator = (struct geom_iterator){ .cursor = conftxt };
	for (struct geom_entry provider;
	     !has_kernel_name(entry) && geom_read_entry(&iterator, &provider);)
		if (is_label_of(entry, &provider))
			*entry = provider;
	return true;
}

/* Copies the text of the first <element> between `start` and `end`, or "". */
static void read_element(const char *start, const char *end, const char *element, char *text,
			 size_t text_bytes)
{
	char tag[40];
	text_format(tag, sizeof(tag), "<%s>", element);
	const char *match = memmem(start, (size_t)(end - start), tag, strlen(tag));
	const char *value = match ? match + strlen(tag) : "";
	text_copy_field(text, text_bytes, value, strcspn(value, "<"));
}

bool geom_read_value(const char *confxml, const char *provider, const char *element, char *text,
		     size_t text_bytes)
{
	const char *end = confxml;
	for (const char *start;
	     (start = strstr(end, "<provider id=")) && (end = strstr(start, "</provider>"));) {
		char name[DEVICE_NAME_BYTES];
		read_element(start, end, "name", name, sizeof(name));
		if (strcmp(name, provider) == 0) {
			read_element(start, end, element, text, text_bytes);
			return text[0] != '\0';
		}
	}
	text[0] = '\0';
	return false;
}

int32_t geom_read_rotation_rpm(const char *confxml, const char *provider)
{
	char text[16]; /* the rate, "0" for an SSD, "unknown" or "invalid" */
	geom_read_value(confxml, provider, "rotationrate", text, sizeof(text));
	return text[0] >= '0' && text[0] <= '9' ? (uint16_t)strtoul(text, nullptr, 10) : -1;
}

void geom_find_usage(const char *confxml, const char *provider, unsigned own_reader_count,
		     struct drive_usage *usage)
{
	char mode[32]; /* "r1w0e0": the counts of readers, writers and exclusive users */
	if (!geom_read_value(confxml, provider, "mode", mode, sizeof(mode))) {
		usage_set(usage, USAGE_UNKNOWN, "GEOM reports no access counts for it");
		return;
	}
	char *write_counts = nullptr;
	unsigned long reader_count = strtoul(mode + 1, &write_counts, 10);
	if (strcmp(write_counts, "w0e0") != 0)
		usage_set(usage, USAGE_KERNEL,
			  "/dev/%s is held by a filesystem, a pool, swap or a program (mode %s)",
			  provider, mode);
	else if (reader_count > own_reader_count) /* g_vfs_open() mounts read-only as r1w0e0. */
		usage_set(usage, USAGE_READER,
			  "/dev/%s is mounted read-only, or a program is reading it (mode %s)",
			  provider, mode);
	else
		*usage = (struct drive_usage){};
}
