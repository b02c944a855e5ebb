#include "os/os.h"
#include "util/text.h"

volatile sig_atomic_t os_stop_signal;

/* SIGTSTP is ignored: the pause would be counted as drive latency, and the data that --rewrite has
 * buffered could become stale. */
static const int DEFERRED_SIGNALS[] = { SIGINT, SIGTERM, SIGHUP, SIGTSTP };
static struct sigaction previous_actions[ARRAY_LENGTH(DEFERRED_SIGNALS)];

static void record_stop_signal(int number)
{
	os_stop_signal = number;
}

void os_defer_stop_signals(void)
{
	for (size_t i = 0; i < ARRAY_LENGTH(DEFERRED_SIGNALS); i++) {
		int number = DEFERRED_SIGNALS[i];
		struct sigaction action = { .sa_flags = SA_RESTART };
		sigaction(number, nullptr, &previous_actions[i]);
		bool under_nohup = number == SIGHUP && previous_actions[i].sa_handler == SIG_IGN;
		action.sa_handler = number == SIGTSTP || under_nohup ? SIG_IGN : record_stop_signal;
		sigaction(number, &action, nullptr);
	}
}

void os_restore_stop_signals(void)
{
	for (size_t i = 0; i < ARRAY_LENGTH(DEFERRED_SIGNALS); i++)
		sigaction(DEFERRED_SIGNALS[i], &previous_actions[i], nullptr);
	if (os_stop_signal) {
		fflush(nullptr);
		signal(os_stop_signal, SIG_DFL);
		raise(os_stop_signal);
	}
}

void os_ignore_write_signals(void)
{
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}
