/* The JSON form of an audit, as docs/audit.md describes it. */
#include "cli/output/print_audit.h"

static const char *const LAYER_TYPE_NAMES[] = {
	[LAYER_DRIVE] = "drive",   [LAYER_PARTITION] = "partition", [LAYER_MD] = "md",
	[LAYER_LVM] = "lvm",	   [LAYER_LUKS1] = "luks1",	    [LAYER_LUKS2] = "luks2",
	[LAYER_BCACHE] = "bcache", [LAYER_OTHER] = "other",
};
static const char *const SOURCE_NAMES[] = {
	[SOURCE_UNKNOWN] = nullptr,	  [SOURCE_REPORTED] = "reported",
	[SOURCE_CATALOGUE] = "catalogue", [SOURCE_PROBE] = "probe",
	[SOURCE_OPTION] = "option",
};

/* Both return nullptr, which "o?" packs as null, for an unknown value. */
static json_t *build_optional_string(const char *text)
{
	return text && text[0] ? json_string(text) : nullptr;
}

static json_t *build_optional_integer(uint64_t number)
{
	return number ? json_integer((json_int_t)number) : nullptr;
}

static json_t *build_zfs_json(const struct zfs_label *label)
{
	if (!label->ashift)
		return nullptr;
	return json_pack("{sssssi}", "pool", label->pool_name, "vdev", label->vdev_name, "ashift",
			 label->ashift);
}

/* Adds the members of `layer` to `object`, and returns `object`. */
static json_t *add_layer_members(json_t *object, const struct layer *layer)
{
	json_t *children = json_array();
	for (const struct layer *child = layer->first_child; child; child = child->next_sibling)
		json_array_append_new(children, add_layer_members(json_object(), child));
	/* clang-format off */
	json_object_update_new(object, json_pack("{ss ss ss so? sI so? so? so? so? so? so}",
		"name", layer->name,
		"type", LAYER_TYPE_NAMES[layer->type],
		"device", layer->location.device,
		"inactive_path", build_optional_string(layer->location.inactive_path),
		"size_bytes", (json_int_t)layer->size_bytes,
		"offset_bytes", layer->unknown_offset_reason ? nullptr : json_integer((json_int_t)layer->offset_bytes),
		"contents", build_optional_string(layer->contents),
		"block_bytes", build_optional_integer(layer->block_bytes),
		"zfs", build_zfs_json(&layer->zfs),
		"mount_point", build_optional_string(layer->mount_path),
		"children", children));
	/* clang-format on */
	return object;
}

static json_t *build_drive_json(const struct audited_drive *audited)
{
	const struct drive *drive = &audited->drive;
	const struct sector_geometry *geometry = &audited->geometry;
	/* clang-format off */
	json_t *object = json_pack("{so? so? so? so? ss? si sb}",
		"model", build_optional_string(drive->model),
		"firmware", build_optional_string(drive->firmware),
		"logical_sector_bytes", build_optional_integer(drive->logical_sector_bytes),
		"physical_sector_bytes", build_optional_integer(geometry->source ? geometry->physical_bytes : 0),
		"physical_sector_source", SOURCE_NAMES[geometry->source],
		"aligned_offset_bytes", (int)geometry->aligned_offset_bytes,
		"standby", audited->is_in_standby);
	/* clang-format on */
	return add_layer_members(object, audited->root);
}

static json_t *build_finding_json(const struct finding *finding)
{
	/* clang-format off */
	return json_pack("{ss ss ss so? ss so? ss sb}",
		"code", finding_get_code_name(finding->code),
		"severity", finding->severity == SEVERITY_WARNING ? "warning" : "info",
		"device", finding->location.device,
		"inactive_path", build_optional_string(finding->location.inactive_path),
		"message", finding->message,
		"cost", build_optional_string(finding->cost),
		"fix", finding->fix,
		"fix_destroys_data", finding->fix_destroys_data);
	/* clang-format on */
}

json_t *build_audit_json(const struct audit *audit)
{
	json_t *drives = json_array(), *findings = json_array();
	for (size_t i = 0; i < audit->drive_count; i++)
		json_array_append_new(drives, build_drive_json(&audit->drives[i]));
	for (size_t i = 0; i < audit->findings.count; i++)
		json_array_append_new(findings, build_finding_json(&audit->findings.items[i]));
	return json_pack("{soso}", "drives", drives, "findings", findings);
}
