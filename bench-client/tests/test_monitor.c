/* A mock clock_gettime() simulates a system suspend. */
#include "topology/monitor.h"
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <time.h>

#include <cmocka.h>

static time_t running_seconds = 100;
static time_t suspended_seconds = 7;

/* Each call takes longer than the previous one, as under increasing load. */
int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
	static time_t delay_seconds;
	running_seconds += delay_seconds++;
	*tp = (struct timespec){
		running_seconds + (clock_id == CLOCK_BOOTTIME ? suspended_seconds : 0), 0
	};
	return 0;
}

static void test_monitor_detects_suspend_but_not_scheduling_delay(void **)
{
	struct drive_monitor *monitor = nullptr;
	assert_int_equal(drive_monitor_open("no such drive", &monitor), 0);
	assert_int_equal(drive_monitor_check(monitor), 0);
	suspended_seconds += 3600;
	assert_int_equal(drive_monitor_check(monitor), -ESTALE);
	drive_monitor_close(monitor);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_monitor_detects_suspend_but_not_scheduling_delay),
	};
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
