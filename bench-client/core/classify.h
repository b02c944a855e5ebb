/* classify.h: the two classifiers that verdict.c combines. Private to core/. The evidence's counts
 * are within the limits, and its logical sector is a power of two up to MAX_LOGICAL_BYTES. */
#pragma once
#include "core/verdict.h"

[[nodiscard]] struct verdict classify_passes(const struct evidence *evidence);
[[nodiscard]] struct verdict classify_samples(const struct evidence *evidence);
