#include "tests/support/identify_data.h"
#include "identify/identity.h"
#include <string.h>

static void put_string(uint8_t *data, size_t first_word, size_t field_bytes, const char *text)
{
	for (size_t i = 0; i < field_bytes; i++)
		data[2 * first_word + (i ^ 1)] = i < strlen(text) ? text[i] : ' ';
}

static void put_words(uint8_t *data, const struct ata_word *words)
{
	for (; words->index || words->value; words++) {
		data[2 * words->index] = words->value & 0xff;
		data[2 * words->index + 1] = words->value >> 8;
	}
}

void build_ata_identify(uint8_t data[ATA_IDENTIFY_BYTES], const struct ata_word *overrides)
{
	memset(data, 0, ATA_IDENTIFY_BYTES);
	put_string(data, 10, 20, "     WD-EXAMPLE00001");
	put_string(data, 23, 8, "51.0AB51");
	put_string(data, 27, 40, "WDC WD20EARS-00MVWB0");
	/* 48-bit addresses; 3,907,029,168 sectors; the write cache is on. */
	const struct ata_word defaults[] = { { 60, 0xffff },  { 61, 0x0fff }, { 83, 0x4400 },
					     { 85, 0x0020 },  { 87, 0x4000 }, { 100, 0x88b0 },
					     { 101, 0xe8e0 }, { 0 } };
	put_words(data, defaults);
	put_words(data, overrides);
	data[510] = 0xa5;
	for (size_t i = 0; i < 511; i++)
		data[511] -= data[i];
}

void build_ata_vpd_page(uint8_t page[ATA_VPD_PAGE_BYTES])
{
	memset(page, 0, ATA_VPD_PAGE_BYTES);
	page[1] = 0x89;
	page[2] = 0x02;
	page[3] = 0x38;
	build_ata_identify(page + 60, &(struct ata_word){ 0 });
}

struct drive *reset_test_drive(uint32_t logical_bytes, uint32_t physical_bytes)
{
	static struct drive drive;
	const struct drive_kernel_view kernel = { .capacity_bytes = 2000398934016,
						  .logical_sector_bytes = logical_bytes,
						  .physical_sector_bytes = physical_bytes };
	identity_init(&drive, "sda", &kernel);
	return &drive;
}
