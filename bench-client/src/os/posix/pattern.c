#include "os/os.h"
#include <fnmatch.h>

bool os_match_pattern(const char *pattern, const char *text)
{
	return fnmatch(pattern, text, FNM_CASEFOLD) == 0;
}
