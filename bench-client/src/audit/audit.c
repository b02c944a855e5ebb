/* Choosing what to audit, and running the steps. */
#include "audit/internal.h"
#include "topology/members.h"
#include "util/array.h"
#include "util/text.h"
#include <string.h>

static void mark_upward(const struct topology_node *node, struct node_state *states)
{
	if (states[node->index].is_at_or_above_target)
		return;
	states[node->index].is_at_or_above_target = true;
	for (size_t i = 0; i < node->partitions.count; i++)
		mark_upward(node->partitions.items[i], states);
	for (size_t i = 0; i < node->upper.count; i++)
		mark_upward(node->upper.items[i], states);
}

static void mark_downward(const struct topology_node *node, struct node_state *states)
{
	const struct topology_node *disk = node->disk;
	states[node->index].is_below_target = states[disk->index].is_below_target = true;
	if (states[disk->index].is_named)
		return;
	states[disk->index].is_named = true;
	for (size_t i = 0; i < disk->lower.count; i++)
		mark_downward(disk->lower.items[i], states);
}

static bool is_base_drive(const struct topology_node *node)
{
	return node == node->disk && node->lower.count == 0;
}

static void add_unread_finding(const struct topology_node *node, const char *operand,
			       struct finding_list *findings)
{
	struct finding finding = { .code = FINDING_UNCHECKED };
	SET_TEXT(finding.location.device, "/dev/%s", node->name);
	SET_TEXT(finding.message,
		 "The ZFS label could not be read, so it may be an unchecked member of %.500s.",
		 operand);
	SET_TEXT(finding.fix, "Name the device as a target, and run it with sudo.");
	findings_add(findings, &finding);
}

static int mark_scope(const struct audit_request *request, const struct topology *topology,
		      struct node_state *states, struct finding_list *findings, struct error *error)
{
	for (size_t i = 0; request->operand_count == 0 && i < topology->nodes.count; i++) {
		const struct topology_node *node = topology->nodes.items[i];
		/* A read-only loop device is a mounted package or disc image. */
		if (node->is_listed && is_base_drive(node) &&
		    !(node->kind == NODE_LOOP && node->is_read_only))
			mark_upward(node, states);
	}
	int code = 0;
	for (size_t i = 0; !code && i < request->operand_count; i++) {
		struct node_list members = {}, unread = {};
		code = topology_find_members(topology, request->operands[i], &members, &unread,
					     error);
		for (size_t j = 0; j < members.count; j++) {
			mark_upward(members.items[j], states);
			mark_downward(members.items[j], states);
		}
		for (size_t j = 0; j < unread.count; j++)
			add_unread_finding(unread.items[j], request->operands[i], findings);
		free(members.items);
		free(unread.items);
	}
	return code;
}

/* Gives each node its first mount. */
static void index_mounts(const struct topology *topology, struct node_state *states)
{
	for (size_t i = topology->mount_count; i-- > 0;) {
		const struct mount *mount = &topology->mounts[i];
		if (mount->device)
			states[mount->device->index].mount = mount;
		for (size_t j = 0; j < mount->members.count; j++)
			states[mount->members.items[j]->index].mount = mount;
	}
}

/* Returns a zeroed entry, which counts once drive_count is incremented, or nullptr. */
static struct audited_drive *reserve_drive(struct audit *audit)
{
	struct audited_drive *drives =
		array_grow(audit->drives, audit->drive_count, sizeof(*drives));
	if (!drives)
		return nullptr;
	audit->drives = drives;
	return memset(&drives[audit->drive_count], 0, sizeof(*drives));
}

static void set_catalogue_entry(struct audited_drive *audited)
{
	if (audited->drive.transport != DRIVE_TRANSPORT_VIRTUAL)
		audited->catalogue =
			find_known_drive(audited->drive.model, audited->drive.firmware);
}

static int identify_drive(const struct audit_request *request, const struct topology_node *disk,
			  struct usage_snapshot *usage, struct drive *drive)
{
	for (size_t i = 0; i < request->drive_count; i++) {
		if (strcmp(request->drives[i].name, disk->name) == 0) {
			*drive = request->drives[i];
			return 0;
		}
	}
	return os_identify_drive(disk, usage, drive);
}

/* Returns 0, -ENOMEM, or the error of a drive that has a medium but cannot be identified. */
static int add_drives(const struct audit_request *request, struct node_state *states,
		      struct audit *audit, struct error *error)
{
	struct usage_snapshot usage = {};
	int code = 0;
	for (size_t i = 0; !code && i < audit->topology.nodes.count; i++) {
		const struct topology_node *disk = audit->topology.nodes.items[i];
		if (!is_in_scope(&states[i]) || !is_base_drive(disk))
			continue;
		struct audited_drive *audited = reserve_drive(audit);
		bool may_wake = states[i].is_named || states[i].power == POWER_ACTIVE;
		code = audited ? identify_drive(request, disk, may_wake ? &usage : nullptr,
						&audited->drive)
			       : -ENOMEM;
		if (code == -ENXIO && !states[i].is_named) {
			code = 0; /* an empty slot */
			continue;
		}
		if (!code) {
			audit->drive_count++;
			audited->is_in_standby = states[i].power == POWER_STANDBY;
			set_catalogue_entry(audited);
			code = build_layers(disk, states, &audited->root);
		}
		if (code)
			error_set(error, code, "cannot audit /dev/%s: %s", disk->name,
				  code == -ENXIO ? "it has no medium" : strerror(-code));
	}
	usage_snapshot_free(&usage);
	return code;
}

int audit_collect(const struct audit_request *request, struct audit *audit, struct error *error)
{
	*audit = (struct audit){};
	const struct topology *topology = &audit->topology;
	int code = topology_scan(&audit->topology);
	if (code)
		return error_set(error, code, "cannot list the drives: %s", strerror(-code));
	struct node_state *states = calloc(topology->nodes.count + 1, sizeof(*states));
	if (!states)
		return error_set(error, -ENOMEM, "out of memory");
	code = mark_scope(request, topology, states, &audit->findings, error);
	if (!code) {
		index_mounts(topology, states);
		if (!request->skips_contents)
			read_node_states(topology, states);
		code = add_drives(request, states, audit, error);
	}
	for (size_t i = 0; i < topology->nodes.count; i++)
		free_contents(&states[i].contents);
	free(states);
	if (!code)
		load_saved_probes(audit);
	return code;
}

/* Returns false unless the target's layers lead to the tested drive alone. */
static bool collect_tested_layers(const struct report *report, struct audit *audit)
{
	char path[sizeof("/dev/") + DEVICE_NAME_BYTES];
	SET_TEXT(path, "/dev/%s", report->target.device_name);
	const struct audit_request request = { .operands = (const char *[]){ path },
					       .operand_count = 1,
					       .drives = &report->drive,
					       .drive_count = 1 };
	struct error error;
	if (audit_collect(&request, audit, &error) == 0 && audit->drive_count == 1 &&
	    audit_find_drive(audit, report->drive.name))
		return true;
	audit_free(audit);
	return false;
}

static bool collect_saved_layers(const struct report *report, struct audit *audit)
{
	struct audited_drive *audited = reserve_drive(audit);
	if (!audited)
		return false;
	audit->drive_count++;
	audited->drive = report->drive;
	set_catalogue_entry(audited);
	const struct report_target *target = &report->target;
	struct layer layer = { .location.device = "this drive",
			       .sector_bytes = report->drive.logical_sector_bytes };
	audited->root = add_layer(nullptr, &layer);
	if (!audited->root || (!target->filesystem[0] && !target->start_bytes))
		return audited->root;
	layer.type = LAYER_PARTITION;
	layer.offset_bytes = target->start_bytes;
	SET_TEXT(layer.location.device, "this %s",
		 target->filesystem[0] ? "filesystem" : "partition");
	return add_layer(audited->root, &layer);
}

int audit_collect_report(const struct report *report, struct audit *audit)
{
	*audit = (struct audit){};
	if (!(report->target.device_name[0] && collect_tested_layers(report, audit)) &&
	    !collect_saved_layers(report, audit))
		return -ENOMEM;
	audit_add_probe(&audit->drives[0], report);
	return 0;
}

int audit_check(struct audit *audit, uint32_t physical_sector_bytes)
{
	for (size_t i = 0; i < audit->drive_count; i++) {
		struct audited_drive *drive = &audit->drives[i];
		struct sector_geometry *geometry = &drive->geometry;
		*geometry = geometry_from_evidence(&drive->drive, &drive->catalogue,
						   &drive->probe.verdict);
		if (physical_sector_bytes)
			*geometry = (struct sector_geometry){ SOURCE_OPTION, physical_sector_bytes,
							      geometry->aligned_offset_bytes, 0 };
		check_drive(drive, &audit->findings);
		check_alignment(drive, &audit->findings);
		check_layers(drive, &audit->findings);
	}
	findings_sort(&audit->findings);
	return audit->findings.is_incomplete ? -ENOMEM : 0;
}

struct audited_drive *audit_find_drive(const struct audit *audit, const char *name)
{
	for (size_t i = 0; i < audit->drive_count; i++)
		if (strcmp(audit->drives[i].drive.name, name) == 0)
			return &audit->drives[i];
	return nullptr;
}

void audit_free(struct audit *audit)
{
	for (size_t i = 0; i < audit->drive_count; i++)
		free_layers(audit->drives[i].root);
	free(audit->drives);
	free(audit->findings.items);
	topology_free(&audit->topology);
	*audit = (struct audit){};
}
