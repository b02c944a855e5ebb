"""Only the client's os layer may include system headers."""

import re

from tests.paths import ROOT

ISO_C_HEADER = re.compile(
    r"(assert|ctype|errno|float|inttypes|limits|locale|math|signal|string|time|wchar|wctype"
    r"|std(arg|atomic|bit|ckdint|def|int|io|lib))\.h"
)
LIBRARY_HEADERS = {"curl/curl.h", "jansson.h", "sodium.h"}


def test_portable_code_includes_no_system_header():
    source = ROOT / "bench-client"
    includes = [
        (path, header)
        for path in [*source.glob("core/*.[ch]"), *source.glob("src/**/*.[ch]")]
        if not path.is_relative_to(source / "src/os")
        for header in re.findall(r"#include <(.*)>", path.read_text())
    ]
    assert includes
    assert [
        (path, header)
        for path, header in includes
        if header not in LIBRARY_HEADERS and not ISO_C_HEADER.fullmatch(header)
    ] == []
