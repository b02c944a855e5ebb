/* Updating catalogue entries from the server, which may know more than the built-in table. */
#include "audit/internal.h"
#include "util/text.h"
#include <string.h>

void merge_drive_document(const json_t *document, struct catalogue_entry *entry)
{
	uint32_t sector_bytes = filter_plausible_size(
		json_integer_value(json_object_get(document, "physical_sector_bytes")));
	/* The server may only raise the size, because a lower one would suppress warnings. */
	if (json_is_true(json_object_get(document, "advanced_format")) &&
	    sector_bytes > entry->physical_sector_bytes)
		entry->physical_sector_bytes = sector_bytes;
	if (json_is_false(json_object_get(json_object_get(document, "facts"), "shingled")))
		entry->recording = RECORDING_CONVENTIONAL;
	char advisory[sizeof(entry->advisory)] = "";
	const json_t *warnings = json_object_get(document, "warnings");
	for (size_t i = 0; i < json_array_size(warnings); i++) {
		const char *code = get_json_string(json_array_get(warnings, i), "code");
		if (strcmp(code, "shingled") == 0)
			entry->recording = RECORDING_SHINGLED;
		else if (strcmp(code, "host_managed") == 0)
			entry->recording = RECORDING_HOST_MANAGED;
		else if (strcmp(code, "firmware_advisory") == 0)
			text_append(advisory, sizeof(advisory), "%s%s", advisory[0] ? " " : "",
				    get_json_string(json_array_get(warnings, i), "message"));
	}
	/* The built-in text is kept, because the server's also covers other firmware versions if it
	 * does not know this one. */
	if (!entry->advisory[0] && get_json_string(document, "firmware")[0])
		text_copy_field(entry->advisory, sizeof(entry->advisory), advisory,
				strlen(advisory));
}

int audit_look_up(struct audit *audit, struct server *server, struct server_response *response,
		  struct error *error)
{
	static struct drive_query queries[SERVER_MAX_LOOKUPS];
	struct catalogue_entry *entries[SERVER_MAX_LOOKUPS];
	*response = (struct server_response){};
	for (size_t index = 0; index < audit->drive_count;) {
		size_t count = 0;
		for (; index < audit->drive_count && count < SERVER_MAX_LOOKUPS; index++) {
			const struct drive *drive = &audit->drives[index].drive;
			if (!drive->model[0] || drive->transport == DRIVE_TRANSPORT_VIRTUAL)
				continue;
			SET_TEXT(queries[count].model, "%s", drive->model);
			SET_TEXT(queries[count].firmware, "%s", drive->firmware);
			queries[count].capacity_bytes = drive->capacity_bytes;
			entries[count++] = &audit->drives[index].catalogue;
		}
		if (count == 0)
			break;
		json_decref(response->body);
		if (server_look_up_drives(server, queries, count, response, error))
			return error->code;
		const json_t *results = json_object_get(response->body, "results");
		for (size_t i = 0; i < count; i++)
			merge_drive_document(json_array_get(results, i), entries[i]);
	}
	return 0;
}
