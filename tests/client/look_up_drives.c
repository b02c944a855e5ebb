/* Usage: look_up_drives URL [MODEL FIRMWARE]...
 * Prints the JSON of `audit --lookup` for 512-byte drives of these models, without the built-in
 * table. A test's own devices are virtual, so the command itself would not look them up. */
#include "audit/internal.h"
#include "cli/output/print_audit.h"
#include "util/text.h"
#include <stdlib.h>

int main(int argc, char **argv)
{
	struct audit audit = { .drive_count = (size_t)(argc - 2) / 2 };
	audit.drives = calloc(audit.drive_count, sizeof(*audit.drives));
	for (size_t i = 0; i < audit.drive_count; i++) {
		struct drive *drive = &audit.drives[i].drive;
		drive->logical_sector_bytes = drive->physical_sector_bytes = 512;
		SET_TEXT(drive->model, "%s", argv[2 * i + 2]);
		SET_TEXT(drive->firmware, "%s", argv[2 * i + 3]);
		struct layer root = { .sector_bytes = 512 };
		SET_TEXT(root.location.device, "%zu", i);
		audit.drives[i].root = add_layer(nullptr, &root);
	}
	struct server server = { .url = argv[1] };
	struct server_response response;
	struct error error;
	if (audit_look_up(&audit, &server, &response, &error) || audit_check(&audit, 0))
		return EXIT_FAILURE;
	return json_dumpf(build_audit_json(&audit), stdout, 0);
}
