/* print_audit.h: the text and JSON forms of an audit. */
#pragma once
#include <stdio.h>

#include "audit/audit.h"

/* Prints each drive's layers, as lsblk does. */
void print_layer_tree(FILE *stream, const struct audit *audit);

/* Prints the findings whose code has its bit in `codes`, each after an empty line. Findings that
 * differ only in location are printed once. */
void print_findings(FILE *stream, const struct finding_list *findings, unsigned codes);

constexpr unsigned ALL_FINDINGS = ~0U;
constexpr unsigned CHECKED_FINDINGS = ~(1U << FINDING_UNCHECKED);

/* Returns a new reference to the object that `audit --json` prints. */
[[nodiscard]] json_t *build_audit_json(const struct audit *audit);
