#include "topology/monitor.h"
#include "topology/backend.h"
#include <errno.h>
#include <stdlib.h>

struct drive_monitor {
	struct access_paths paths;
	struct os_monitor *events;
	int first_error; /* stored, because each event is reported only once */
};

int drive_monitor_open(const char *drive_name, struct drive_monitor **monitor)
{
	struct drive_monitor *result = calloc(1, sizeof(*result));
	if (!result)
		return -ENOMEM;
	struct topology topology;
	int code = topology_scan(&topology);
	result->paths = access_paths_collect(&topology, drive_name);
	topology_free(&topology);
	if (!code)
		code = os_open_monitor(&result->paths, &result->events);
	if (code)
		drive_monitor_close(result);
	else
		*monitor = result;
	return code;
}

/* Readers are allowed, because health monitors such as smartd open every drive periodically. */
static bool may_have_writer(const struct access_paths *paths)
{
	struct topology topology;
	(void)topology_scan(&topology); /* an empty topology gives USAGE_UNKNOWN */
	enum usage_kind kind = usage_find_on_paths(&topology, paths).kind;
	topology_free(&topology);
	return kind != USAGE_NONE && kind != USAGE_READER;
}

int drive_monitor_check(struct drive_monitor *monitor)
{
	if (monitor->first_error)
		return monitor->first_error;
	enum monitor_event event = os_poll_monitor(monitor->events);
	if (event == MONITOR_SUSPENDED)
		monitor->first_error = -ESTALE;
	else if (event == MONITOR_WRITER_CLOSED ||
		 (event == MONITOR_OPENED && may_have_writer(&monitor->paths)))
		monitor->first_error = -EBUSY;
	return monitor->first_error;
}

void drive_monitor_close(struct drive_monitor *monitor)
{
	if (!monitor)
		return;
	os_close_monitor(monitor->events);
	free(monitor->paths.items);
	free(monitor);
}
