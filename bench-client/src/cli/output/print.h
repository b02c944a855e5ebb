/* print.h: the human-readable form of a report. */
#pragma once
#include <stdio.h>

#include "report/report.h"

/* Prints the passes in phybs's layout. */
void print_table(FILE *stream, const struct report *report);
void print_additional_tests(FILE *stream, const struct measurement *measurement);
/* Prints the verdict, the alignment of the target, and partitioning advice. */
void print_verdict(FILE *stream, const struct report *report);

/* Prints the drive's identity and the test conditions, then all of the above. */
void print_report(FILE *stream, const struct report *report);
