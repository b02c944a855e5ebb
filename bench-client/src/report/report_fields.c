#include "report/report_fields.h"

#include "benchmarks/fields.h"
#include "report/report.h"

/* clang-format off */
/* A field that has its member's name. Each table defines PARENT as its struct. */
#define FIELD(member, kind, ...) { #member, kind, MEMBER(PARENT, member), __VA_ARGS__ }
#define REQUIRED_FIELD(member, kind, ...) FIELD(member, kind, .required = true, __VA_ARGS__)

static const char *const METHODS[] = {
	[METHOD_EXACT] = "exact", [METHOD_ADAPTIVE] = "adaptive", [METHOD_PROBE] = "probe",
	[METHOD_BENCH] = "bench", [METHOD_IDENTITY] = "identity",
};
static const char *const ACCESSES[] = {
	[ACCESS_READ] = "read", [ACCESS_SCRATCH] = "scratch", [ACCESS_REWRITE] = "rewrite",
	[ACCESS_DESTROY] = "destroy",
};
static const char *const SOURCES[] = {
	[IDENTITY_DRIVE] = "drive", [IDENTITY_TYPED] = "typed", [IDENTITY_BRIDGE] = "bridge",
};
static const char *const TRANSPORTS[] = {
	[DRIVE_TRANSPORT_UNKNOWN] = "unknown", [DRIVE_TRANSPORT_SATA] = "sata",
	[DRIVE_TRANSPORT_SAS] = "sas", [DRIVE_TRANSPORT_NVME] = "nvme", [DRIVE_TRANSPORT_USB] = "usb",
	[DRIVE_TRANSPORT_MMC] = "mmc", [DRIVE_TRANSPORT_VIRTUAL] = "virtual",
};
static const char *const LINK_TYPES[] = {
	[DRIVE_LINK_SATA] = "sata", [DRIVE_LINK_PCIE] = "pcie", [DRIVE_LINK_USB] = "usb",
};
static const char *const ZONED[] = {
	[DRIVE_ZONED_DRIVE_MANAGED] = "drive_managed", [DRIVE_ZONED_HOST_AWARE] = "host_aware",
	[DRIVE_ZONED_HOST_MANAGED] = "host_managed",
};

#define PARENT struct report_client
static const struct field CLIENT[] = {
	FIELD(version, FIELD_TEXT),
	{ "system", FIELD_TEXT, MEMBER(PARENT, os.name) },
	{ "system_version", FIELD_TEXT, MEMBER(PARENT, os.release) },
	{},
};
#undef PARENT

#define PARENT struct report_target
static const struct field TARGET[] = {
	FIELD(access, FIELD_CHOICE, NAMES(ACCESSES)),
	FIELD(in_use, FIELD_FLAG),
	FIELD(synchronous, FIELD_FLAG),
	FIELD(filesystem, FIELD_TEXT),
	FIELD(start_bytes, FIELD_NUMBER),
	FIELD(engine, FIELD_CHOICE, NAMES(ENGINE_NAMES), .is_omitted_if_null = true),
	{},
};
#undef PARENT

#define PARENT struct drive_kernel_view
static const struct field KERNEL[] = {
	FIELD(logical_sector_bytes, FIELD_NONZERO),
	FIELD(physical_sector_bytes, FIELD_NONZERO),
	FIELD(alignment_offset_bytes, FIELD_NUMBER),
	FIELD(minimum_io_bytes, FIELD_NONZERO),
	FIELD(optimal_io_bytes, FIELD_NONZERO),
	{},
};
#undef PARENT

#define PARENT struct drive_bridge
static const struct field BRIDGE[] = {
	FIELD(usb_id, FIELD_TEXT),
	FIELD(driver, FIELD_TEXT),
	FIELD(vendor, FIELD_TEXT),
	FIELD(product, FIELD_TEXT),
	FIELD(revision, FIELD_TEXT),
	FIELD(logical_sector_bytes, FIELD_NONZERO),
	FIELD(physical_sector_bytes, FIELD_NONZERO),
	{},
};
#undef PARENT

#define PARENT struct drive_link
static const struct field LINK[] = {
	FIELD(type, FIELD_CHOICE, NAMES(LINK_TYPES)),
	FIELD(bits_per_second, FIELD_NONZERO),
	FIELD(max_bits_per_second, FIELD_NONZERO),
	FIELD(lanes, FIELD_NONZERO),
	FIELD(max_lanes, FIELD_NONZERO),
	{},
};
#undef PARENT

#define PARENT struct drive_lba_format
static const struct field LBA_FORMAT[] = {
	REQUIRED_FIELD(data_bytes, FIELD_NUMBER),
	FIELD(metadata_bytes, FIELD_NUMBER),
	FIELD(relative_performance, FIELD_NUMBER),
	FIELD(in_use, FIELD_FLAG),
	{},
};
#undef PARENT

#define PARENT struct drive_nvme
static const struct field NVME[] = {
	{ "lba_formats", FIELD_LIST, ITEMS(PARENT, lba_formats, lba_format_count, LBA_FORMAT) },
	FIELD(preferred_write_bytes, FIELD_NONZERO),
	FIELD(preferred_alignment_bytes, FIELD_NONZERO),
	{},
};
#undef PARENT

#define PARENT struct report
#define DRIVE_FIELD(member, kind, ...) { #member, kind, MEMBER(PARENT, drive.member), __VA_ARGS__ }
static const struct field DRIVE[] = {
	DRIVE_FIELD(model, FIELD_TEXT),
	DRIVE_FIELD(firmware, FIELD_TEXT),
	FIELD(identity_source, FIELD_CHOICE, NAMES(SOURCES)),
	DRIVE_FIELD(transport, FIELD_CHOICE, NAMES(TRANSPORTS), .required = true),
	DRIVE_FIELD(logical_sector_bytes, FIELD_NONZERO, .required = true),
	DRIVE_FIELD(physical_sector_bytes, FIELD_NONZERO),
	DRIVE_FIELD(alignment_offset_bytes, FIELD_SIGNED),
	DRIVE_FIELD(capacity_bytes, FIELD_NONZERO),
	DRIVE_FIELD(rotation_rpm, FIELD_SIGNED),
	DRIVE_FIELD(write_cache, FIELD_SWITCH),
	DRIVE_FIELD(zoned, FIELD_CHOICE, NAMES(ZONED)),
	FIELD(unit_id, FIELD_TEXT),
	DRIVE_FIELD(kernel, FIELD_OBJECT, .fields = KERNEL),
	DRIVE_FIELD(bridge, FIELD_OBJECT, .fields = BRIDGE),
	DRIVE_FIELD(link, FIELD_OBJECT, .fields = LINK),
	DRIVE_FIELD(nvme, FIELD_OBJECT, .fields = NVME),
	{},
};
#undef PARENT

#define PARENT struct report
const struct field REPORT_FIELDS[] = {
	REQUIRED_FIELD(format, FIELD_NONZERO),
	FIELD(method, FIELD_CHOICE, NAMES(METHODS)),
	FIELD(measured_at, FIELD_TEXT),
	FIELD(client, FIELD_OBJECT, .fields = CLIENT),
	FIELD(target, FIELD_OBJECT, .fields = TARGET),
	/* Its members' offsets are relative to the start of the report. */
	{ "drive", FIELD_OBJECT, .required = true, .fields = DRIVE },
	{ "passes", FIELD_LIST, ITEMS(PARENT, measurement.passes, measurement.pass_count, PASS_FIELDS) },
	{ "samples", FIELD_LIST, ITEMS(PARENT, measurement.samples, measurement.sample_count, SAMPLE_FIELDS) },
	{},
};
/* clang-format on */

const char *get_transport_name(enum drive_transport transport)
{
	return TRANSPORTS[transport];
}
