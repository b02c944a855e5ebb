/* test_session.h: one test of one target, from confirmation to the saved result. */
#pragma once
#include "cli/options.h"
#include "cli/status.h"
#include "net/server.h"
#include "report/report.h"

/* The options that run_test_session() reads, apart from phybs's. */
constexpr uint64_t TEST_SESSION_OPTIONS = OPTION_BIT(REWRITE) | OPTION_BIT(DESTROY) |
					  OPTION_BIT(YES) | OPTION_BIT(TESTS) |
					  OPTION_BIT(SUSTAINED) | OPTION_BIT(TIMEOUT) |
					  OPTION_BIT(QUIET) | EXPORT_OPTIONS | IDENTITY_OPTIONS;

/* Tests `path`, then saves, prints and exports the result. If the test does not finish,
 * report->measurement has no timings. */
[[nodiscard]] enum exit_status test_target(const struct options *options, const char *path,
					   struct server *server, struct report *report);

/* Calls test_target() for the first operand. */
[[nodiscard]] enum exit_status run_test_session(const struct options *options);
