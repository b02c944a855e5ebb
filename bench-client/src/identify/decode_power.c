/* Sense data is described in SCSI Primary Commands, and its ATA registers in SCSI/ATA
 * Translation. */
#include "identify/decode.h"

constexpr uint8_t DESCRIPTOR_FORMAT = 0x72;
constexpr uint8_t ATA_STATUS_DESCRIPTOR = 0x09;
constexpr uint8_t ATA_STATUS_ERROR = 0x01;
constexpr uint8_t ATA_LOWEST_SPINNING_MODE = 0x41;
constexpr uint16_t ATA_REGISTERS_AVAILABLE = 0x001d;

static bool is_descriptor_format(const uint8_t *sense)
{
	return (sense[0] & 0x7e) == DESCRIPTOR_FORMAT;
}

/* Returns the additional sense code in the high byte, and its qualifier in the low byte. */
static uint16_t get_additional_sense(const uint8_t *sense)
{
	const uint8_t *field = sense + (is_descriptor_format(sense) ? 2 : 12);
	return (uint16_t)(field[0] << 8 | field[1]);
}

enum power_state decode_ata_power_state(const uint8_t sense[static SCSI_SENSE_BYTES])
{
	bool has_descriptor = is_descriptor_format(sense);
	if (has_descriptor ? sense[8] != ATA_STATUS_DESCRIPTOR
			   : get_additional_sense(sense) != ATA_REGISTERS_AVAILABLE)
		return POWER_UNKNOWN;
	uint8_t status = sense[has_descriptor ? 21 : 4];
	uint8_t mode = sense[has_descriptor ? 13 : 6];
	if (status & ATA_STATUS_ERROR)
		return POWER_UNKNOWN;
	return mode < ATA_LOWEST_SPINNING_MODE ? POWER_STANDBY : POWER_ACTIVE;
}

enum power_state decode_scsi_power_state(const uint8_t sense[static SCSI_SENSE_BYTES])
{
	switch (get_additional_sense(sense)) {
	case 0x0402: /* not ready: needs START STOP UNIT */
	case 0x0411: /* not ready: needs NOTIFY (ENABLE SPINUP) */
	case 0x5e02: /* standby_z, by timer */
	case 0x5e04: /* standby_z, by command */
	case 0x5e09: /* standby_y, by timer */
	case 0x5e0a: /* standby_y, by command */
	case 0x5e43: /* changing to standby */
		return POWER_STANDBY;
	default:
		return POWER_ACTIVE;
	}
}
