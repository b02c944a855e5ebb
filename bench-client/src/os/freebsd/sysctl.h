#pragma once
#include <stddef.h>

/* Returns the value of a sysctl followed by a NUL, or nullptr. The caller frees it. value_bytes may
 * be nullptr. */
[[nodiscard]] char *sysctl_read(const char *name, size_t *value_bytes);
