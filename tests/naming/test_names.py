import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from app.naming import (
    format_capacity_label,
    get_non_drive_type,
    is_truncation_of,
    normalize_firmware,
    parse_name,
)

GB = 10**9
WD = "Western Digital"


@pytest.mark.parametrize(
    ("text", "brand", "model", "has_variant"),
    [
        ("WDC WD10EADS-11P8B1", WD, "WD10EADS", True),
        ("wd10eads", WD, "WD10EADS", False),
        ("WDC  WUH721414ALE604", WD, "WUH721414ALE604", False),
        ("WD1003FBYX-23        00W1143 00W1447IBM", WD, "WD1003FBYX", True),
        ("WDC PC SN520 SDAPNUW-512G-1006", WD, "SDAPNUW-512G", True),
        ("ST2000DL003-9VT166", "Seagate", "ST2000DL003", True),
        ("APPLE HDD ST1000DM003", "Seagate", "ST1000DM003", True),
        ("Seagate FireCuda 530 ZP1000GM30013", "Seagate", "ZP1000GM30013", True),
        ("Hitachi HDS722020ALA330", "Hitachi", "HDS722020ALA330", False),
        ("HDS5C3030ALA630", "Hitachi", "HDS5C3030ALA630", False),
        ("HGST HUS726T4TALA6L4", "HGST", "HUS726T4TALA6L4", False),
        ("SAMSUNG HD080HJ/P", "Samsung", "HD080HJ", True),
        ("SAMSUNG MZ7LH960HAJR-00005", "Samsung", "MZ7LH960HAJR", True),
        ("MZ7LH960HAJR0D3", "Samsung", "MZ7LH960HAJR", True),
        ("Samsung SSD 850 EVO 250GB", "Samsung", "Samsung SSD 850 EVO 250GB", False),
        ("Micron_5300_MTFDDAK960TDS", "Micron", "MTFDDAK960TDS", True),
        ("Crucial_CT256MX100SSD1", "Crucial", "CT256MX100SSD1", False),
        ("KXG60ZNV512G NVMe TOSHIBA 512GB", "Toshiba", "KXG60ZNV512G", True),
        ("TOSHIBA DT01ACA200", "Toshiba", "DT01ACA200", False),
        ("TEAM T253X1120G", "Team Group", "T253X1120G", False),
        ("Force MP510", "Corsair", "Force MP510", False),
        ("SSDSC2KG960G8R", "Intel", "SSDSC2KG960G8", True),
        ("MK0400GEYKD", "HP", "MK0400GEYKD", False),
        ("HUS722T2TALA600", "HGST", "HUS722T2TALA600", False),
        ("ST3500418ASQ", "Seagate", "ST3500418ASQ", False),
        ("WD Blue SN570 500GB", WD, "WD Blue SN570 500GB", False),
        ("APPLE SSD SM0256G", "Apple", "APPLE SSD SM0256G", False),
        ("KingSpec HD128GB", "KingSpec", "KingSpec HD128GB", False),
        ("Acme Spinner 9000", None, "Acme Spinner 9000", False),
    ],
)
def test_parse_name_finds_brand_model_and_variant(text, brand, model, has_variant):
    name = parse_name(text)
    assert (name.brand, name.model, name.variant is not None) == (brand, model, has_variant)


@pytest.mark.parametrize(
    ("first_text", "second_text"),
    [
        pytest.param("Hitachi HDS722020ALA330", "HDS722020ALA330", id="optional prefix"),
        pytest.param("WDC WD20EARS-00MVWB0", "wd20ears-00mvwb0", id="letter case"),
        pytest.param("WDC WD20EARS-00MVWB0", "WDC_WD20EARS-00MVWB0", id="underscores"),
        pytest.param("WDC WD20EARS-00MVWB0", "WDC\xa0WD20EARS\u201300MVWB0", id="typography"),
        pytest.param("WDC WD20EARS-00MVWB0", "WDC WD20 EARS-00MVWB0", id="split by a bridge"),
        pytest.param("ST2000DL003-9VT166", "ST2000DL 003-9VT166", id="Seagate, split"),
        pytest.param("ST2000DL003-9VT166", "ATA     ST2000DL003-9VT166", id="ATA as vendor"),
        pytest.param("ST2000DL003-9VT166", "ata-ST2000DL003-9VT166_EX123456", id="a by-id name"),
        pytest.param("Apacer  AS340 240GB", "Apacer AS340 240GB", id="doubled spaces"),
        pytest.param("KINGSTON SA400S37/240G", "KINGSTON SA400S37240G", id="a slash"),
        pytest.param("KINGSTON SV300S37A 120G", "SV300S37A120G", id="Kingston's space"),
        pytest.param("SanDisk SDSSDH3 500G", "SDSSDH3500G", id="SanDisk's space"),
        pytest.param("PLEXTOR PX-128M5M", "PX-128M5M", id="a short part number"),
        pytest.param("SK600-128G", "sk600 128gb", id="G and GB"),
        pytest.param("Timetec 35TTFP6PCIE-256G", "35TTFP6PCIE-256G", id="any part number"),
        pytest.param(
            "SEAGATE ST32500NSSUN250G 0744EX0001",
            "SEAGATE ST32500NSSUN250G 0841EX0002",
            id="Sun's serial numbers",
        ),
    ],
)
def test_equivalent_spellings_have_equal_keys(first_text, second_text):
    first, second = parse_name(first_text), parse_name(second_text)
    assert (first.key, first.variant_key) == (second.key, second.variant_key)


def test_product_line_implies_brand():
    assert parse_name("Vi550 S3").key == parse_name("Verbatim Vi550 S3").key


@pytest.mark.parametrize(
    ("first_text", "second_text"),
    [
        ("WDC WD10EADS-00L5B1", "WDC WD10EARS-00Y5B1"),
        ("TOSHIBA MG04ACA200E", "TOSHIBA MG04ACA200N"),
        ("HGST HUS726040ALA610", "HGST HUS726040ALE610"),
        ("ST4000NM0035", "ST4000NM003A"),
        ("Dell Ent NVMe 1.6TB", "Dell Ent NVMe 16TB"),
        ("KingDian S100 32GB", "KingDian S100+ 32GB"),
        ("Lexar SSD 256GB", "Netac SSD 256GB"),
        ("WD Blue SA510 500GB", "Acer SSD SA510 500GB"),
        ("INTEL SSDSC2KB960G7", "INTEL SSDSC2KB960G8"),
    ],
)
def test_different_models_have_different_keys(first_text, second_text):
    assert parse_name(first_text).key != parse_name(second_text).key


@pytest.mark.parametrize("text", ["SATA SSD", "SPCC Solid State Disk", "KingFast"])
def test_generic_name_has_one_model_per_capacity(text):
    small, large = parse_name(text, 120 * GB), parse_name(text, 128 * GB)
    assert small.is_generic
    assert small.model == f"{text} (120 GB)"
    assert len({small.key, large.key, parse_name(f"{text} 120GB", 120 * GB).key}) == 3
    assert parse_name(small.model.lower()).key == small.key
    assert is_truncation_of(parse_name(text), small)


@pytest.mark.parametrize("text", ["ADATA SU800", "OCZ-VERTEX3", "OWC Mercury Electra 6G SSD"])
def test_product_line_has_one_variant_per_capacity(text):
    small, large = parse_name(text, 120 * GB), parse_name(text, 480 * GB)
    assert small.key == large.key == parse_name(text).key
    assert small.variant_key != large.variant_key
    assert parse_name(small.variant).variant_key == small.variant_key


@pytest.mark.parametrize("text", ["CT1000MX500SSD1", "Samsung SSD 870 EVO 1TB"])
def test_capacity_is_ignored_if_name_determines_it(text):
    assert parse_name(text, 785 * GB) == parse_name(text, 1000 * GB)


def test_number_too_large_for_float_is_not_capacity():
    # NFKC expands each character to two digits.
    name = parse_name("\N{CIRCLED NUMBER FIFTY}" * 160, 10**9)
    assert name.variant == "50" * 160 + " (1 GB)"


def test_second_model_number_is_equivalent_model():
    name = parse_name("ST2000DL004 HD204UI")
    assert (name.model, name.equivalent_model_key) == (
        "ST2000DL004",
        parse_name("SAMSUNG HD204UI").key,
    )


@pytest.mark.parametrize(
    "full_name",
    [
        "WDC WD20EARS-00MVWB0",
        "Hitachi HDS722020ALA330",
        "ST2000DL004 HD204UI",
        "Samsung SSD 850 EVO 250GB",
        "SAMSUNG MZ7LH960HAJR-00005",
        "Micron_5200_MTFDDAK960TDD",
        "KINGSTON SA400S37240G",
        "TOSHIBA MG04ACA200E",
    ],
)
def test_name_truncated_to_16_characters_matches_full_name(full_name):
    assert is_truncation_of(parse_name(f"ATA {full_name[:16]}"), parse_name(full_name))


def test_truncated_name_matches_without_prefix_but_not_across_brands():
    assert is_truncation_of(parse_name("Hitachi HDS72202"), parse_name("HDS722020ALA330"))
    assert not is_truncation_of(parse_name("Hitachi HDS72202"), parse_name("HDS722516VLAT80"))
    assert not is_truncation_of(parse_name("Lexar SSD 2"), parse_name("Netac SSD 256GB"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("HP LOGICAL VOLUME", "a RAID volume"),
        ("DELL PERC H730P Mini", "a RAID volume"),
        ("ASMT109x- Safe", "a RAID volume"),
        ("INTEL RS3DC080", "a RAID volume"),
        ("PIONEER BD-RW BDR-209D", "an optical drive"),
        ("QEMU HARDDISK", "a virtual disk"),
        ("VMware Virtual disk", "a virtual disk"),
        ("Amazon Elastic Block Store", "a virtual disk"),
        ("PLDS DVD+-RW DS-8A5SH", "an optical drive"),
        ("JMicron Generic", "a USB bridge or card reader"),
        ("WD My Passport 25E2", "an external product"),
        ("WD My Passport 5TB", "an external product"),
        ("Msft Virtual Disk SCSI Disk Device", "a virtual disk"),
        ("Samsung SSD 850 EVO 500GB SCSI Disk Device", None),
        ("JMicron 605 SSD", None),
        ("WD Elements SE SSD", None),
        ("HP SSD EX900 1TB", None),
    ],
)
def test_get_non_drive_type(text, expected):
    assert get_non_drive_type(text) == expected


@pytest.mark.parametrize(
    ("text", "name"), [(" cc45 ", "CC45"), ("REDACTED", None), ("--", None), (None, None)]
)
def test_normalize_firmware(text, name):
    assert normalize_firmware(text) == name


@pytest.mark.parametrize(
    ("capacity_bytes", "label"),
    [
        (512_483_328, "512 MB"),
        (120_034_123_776, "120 GB"),
        (999_653_638_144, "1 TB"),
        (1_920_383_410_176, "1.92 TB"),
    ],
)
def test_format_capacity_label(capacity_bytes, label):
    assert format_capacity_label(capacity_bytes) == label


PIECES = ["WDC", "WD20EARS", "-00M", "ATA", "NVMe", "SSD", "SATA", "(1 TB)", "128GB", "ß", "Intel"]
NAMES = st.text(max_size=40) | st.lists(st.sampled_from([*PIECES, *" _/-."]), max_size=8).map(
    "".join
)


@example("(1TB)_", None)
@given(NAMES, st.none() | st.integers(0, 2**60))
def test_model_parses_to_same_key(text, capacity_bytes):
    name = parse_name(text, capacity_bytes)
    assert name.model.isprintable()
    assert not name.key or parse_name(name.model).key == name.key
