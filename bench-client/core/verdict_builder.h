/* verdict_builder.h: constructs a struct verdict. Private to core/. */
#pragma once
#include "core/verdict.h"

[[nodiscard]] struct verdict make_inconclusive(enum reason reason);
[[nodiscard]] struct verdict make_penalty(uint32_t unit_bytes, uint32_t aligned_offset_bytes,
					  int64_t slowdown_percent, int64_t low_percent,
					  int64_t high_percent);

/* Adds to sizes_tried and offsets_tried. A full list drops its largest value. */
void verdict_add_tried(struct verdict *verdict, uint32_t size_bytes, uint32_t offset_bytes);
