/* decode.h: decoders for ATA, SCSI and NVMe responses and udev records. No I/O. The input is
 * untrusted: a decoder returns false if it is truncated or invalid, and then leaves its output
 * unchanged. Callers that only add optional fields may ignore the result. */
#pragma once
#include "identify/drive.h"

constexpr size_t ATA_IDENTIFY_BYTES = 512;
constexpr size_t NVME_IDENTIFY_BYTES = 4096;
constexpr uint8_t SCSI_SENSE_BYTES = 32;

struct inquiry_data {
	char vendor[9];
	char product[17];
	char revision[5];
	bool removable;
	bool is_array; /* SCCS or TPGS is set, which only storage arrays do */
};

/* Decodes ATA IDENTIFY DEVICE data: model, firmware, serial number, sector sizes, alignment,
 * capacity, rotation rate, write cache, zone model, TRIM support and link speeds. */
bool decode_ata_identify(const uint8_t *data, size_t data_bytes, struct drive *drive);

[[nodiscard]] bool decode_scsi_inquiry(const uint8_t *data, size_t data_bytes,
				       struct inquiry_data *inquiry);

/* Decodes VPD page 80h, the serial number. */
bool decode_vpd_serial(const uint8_t *page, size_t page_bytes, struct drive *drive);

/* Returns whether VPD page 83h has a designator for a SAS port. */
[[nodiscard]] bool vpd_has_sas_port(const uint8_t *page, size_t page_bytes);

/* Decodes VPD page 89h, which contains IDENTIFY DEVICE data. Also returns false if that data does
 * not belong to the drive in `inquiry`. */
bool decode_vpd_ata(const uint8_t *page, size_t page_bytes, const struct inquiry_data *inquiry,
		    struct drive *drive);

/* Decodes VPD page B1h: rotation rate and zone model. */
bool decode_vpd_characteristics(const uint8_t *page, size_t page_bytes, struct drive *drive);

/* Decodes NVMe Identify Namespace data: LBA formats and the preferred write size. */
bool decode_nvme_namespace(const uint8_t *data, size_t data_bytes, struct drive_nvme *nvme);

/* Decodes the udev record of an ATA drive: model, firmware, serial number and rotation rate. The
 * record has no sector sizes. Returns false if ID_BUS is not "ata". */
bool decode_udev_ata(const char *properties, struct drive *drive);

/* Decode the sense data that ATA CHECK POWER MODE and SCSI REQUEST SENSE return. */
[[nodiscard]] enum power_state decode_ata_power_state(const uint8_t sense[static SCSI_SENSE_BYTES]);
[[nodiscard]] enum power_state
decode_scsi_power_state(const uint8_t sense[static SCSI_SENSE_BYTES]);

/* Decode the rotation rate and zone model codes, which are the same in ATA and SCSI. */
[[nodiscard]] int32_t decode_rotation_rpm(uint16_t code);
[[nodiscard]] enum drive_zoned decode_zoned(unsigned code);
