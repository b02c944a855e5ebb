/* identify_data.h: synthetic drive responses, built from the layouts in the standards. */
#pragma once
#include "identify/decode.h"

struct ata_word {
	uint8_t index;
	uint16_t value;
};

/* Builds the IDENTIFY DEVICE data of a 2 TB WD20EARS. A zero entry terminates `overrides`. */
void build_ata_identify(uint8_t data[ATA_IDENTIFY_BYTES], const struct ata_word *overrides);

constexpr size_t ATA_VPD_PAGE_BYTES = 572;

/* Builds VPD page 89h around the same data. */
void build_ata_vpd_page(uint8_t page[ATA_VPD_PAGE_BYTES]);

/* Resets and returns a static 2 TB drive that has only the kernel's values. */
struct drive *reset_test_drive(uint32_t logical_bytes, uint32_t physical_bytes);
