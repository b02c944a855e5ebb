"""Attribution for the seed data. It must accompany the data wherever that is shown or exported."""

from typing import NamedTuple


class Credit(NamedTuple):
    name: str
    url: str
    text: str


REPORTS = Credit(
    "BSD Hardware Project and Linux Hardware Project (CC BY 4.0)",
    "https://github.com/bsdhw/SMART",
    "Contains drive data from the BSD Hardware Project (https://github.com/bsdhw/SMART) and the "
    "Linux Hardware Project (https://github.com/linuxhw/EnterpriseDrive), by Andrey Ponomarenko "
    "and contributors, licensed under CC BY 4.0 (https://creativecommons.org/licenses/by/4.0/). "
    "Selected and shortened.",
)
PUBLISHED = Credit(
    "Dag-Erling Smørgrav",
    "https://blog.des.no/",
    "Measured with phybs by Dag-Erling Smørgrav in 2010 and 2011, and published on his blog "
    "(https://blog.des.no/).",
)
FREEBSD = Credit(
    "FreeBSD",
    "https://github.com/freebsd/freebsd-src/tree/0040d1f/sys/cam",
    "Model patterns and sector sizes from FreeBSD's quirk lists "
    "(https://github.com/freebsd/freebsd-src, commit 0040d1f, BSD-2-Clause), taken as facts.",
)
OPENZFS = Credit(
    "OpenZFS",
    "https://github.com/openzfs/zfs/tree/0bc841f",
    "Model names and sector sizes from OpenZFS's list of drives "
    "(https://github.com/openzfs/zfs, commit 0bc841f, CDDL-1.0), taken as facts.",
)
SOURCED_FACTS = Credit(
    "Sourced facts",
    "https://github.com/buildcores/buildcores-open-db",
    "Contains information from BuildCores OpenDB "
    "(https://github.com/buildcores/buildcores-open-db), made available under the ODC Attribution "
    "License (https://opendatacommons.org/licenses/by/1-0/). Other product facts come from "
    "smartmontools, TrueNAS, manuals and the press: a drive's page links to the source of each.",
)
BENCHMARKS = Credit(
    "Published benchmarks",
    "https://github.com/iocost-benchmark/iocost-benchmarks",
    "Published benchmark figures are taken as facts from their authors, among them the "
    "iocost-benchmark and ceph-diskbench contributors, Sébastien Han and his readers, and ArchWiki "
    "users. Each one is shown with its author and a link to its source.",
)
ALL = (REPORTS, SOURCED_FACTS, PUBLISHED, BENCHMARKS, FREEBSD, OPENZFS)
