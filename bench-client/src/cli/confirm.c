#include "cli/confirm.h"

#include <string.h>

#include "cli/output/terminal.h"
#include "os/os.h"
#include "util/units.h"

static void print_signatures(const struct target *target, const char *name, uint64_t length_bytes)
{
	print_text(stderr, STYLE_PLAIN, "  %-12s %8s ", name, format_capacity(length_bytes).text);
	bool has_signature = false;
	for (size_t i = 0; i < target->signatures.count; i++) {
		const struct signature *signature = &target->signatures.items[i];
		if (strcmp(signature->name, name) != 0)
			continue;
		print_text(stderr, STYLE_STRONG, "%s %s", has_signature ? "," : "",
			   signature->type);
		if (signature->label[0])
			print_text(stderr, STYLE_PLAIN, " \"%s\"", signature->label);
		has_signature = true;
	}
	print_line(stderr, "%s", has_signature ? "" : " no signature found");
}

void print_write_warning(const struct target *target)
{
	const struct drive *drive = &target->drive;
	bool is_whole_drive = strcmp(target->name, drive->name) == 0;
	char description[160];
	drive_describe(drive, description, sizeof description);
	if (is_whole_drive)
		print_wrapped(stderr, STYLE_STRONG, "/dev/%s (%s) holds:", target->name,
			      description);
	else
		print_wrapped(stderr, STYLE_STRONG,
			      "/dev/%s, on /dev/%s (%s), holds:", target->name, drive->name,
			      description);
	print_signatures(target, target->name, target->length_bytes);
	for (size_t i = 0; is_whole_drive && i < drive->partition_count; i++)
		print_signatures(target, drive->partitions[i].name,
				 drive->partitions[i].length_bytes);
	fputc('\n', stderr);

	if (target->access == DEVICE_DESTROY) {
		print_wrapped(
			stderr, STYLE_BAD,
			"--destroy writes test data over /dev/%s. Its contents are lost permanently.",
			target->name);
		return;
	}
	print_wrapped(
		stderr, STYLE_CAUTION,
		"--rewrite writes back the bytes that are already on /dev/%s, so none changes, even if "
		"the test is killed.",
		target->name);
	print_wrapped(
		stderr, STYLE_PLAIN,
		"Two things can still do harm. A power cut can tear the sector that is being written. "
		"Another host that shares this disk cannot be seen from here, and its writes could be "
		"undone. Have a backup.");
}

bool prompt_for_device_name(const struct target *target)
{
	char line[256];
	print_text(stderr, STYLE_STRONG, "Type %s to go on: ", target->name);
	fflush(stderr);
	bool has_input = fgets(line, sizeof line, stdin);
	/* The newline was not echoed by a terminal. */
	if (!has_input || !os_is_terminal(stdin))
		fputc('\n', stderr);
	if (!has_input) {
		print_error("no name was typed, so nothing was written. In a script, add --yes.");
		return false;
	}
	char *input = line + strspn(line, " \t");
	for (size_t length = strlen(input); length && strchr(" \t\r\n", input[length - 1]);)
		input[--length] = '\0';
	const char *name = strncmp(input, "/dev/", 5) == 0 ? input + 5 : input;
	if (strcmp(name, target->name) == 0)
		return true;
	print_error("\"%s\" is not %s. Nothing was written.", input, target->name);
	return false;
}
