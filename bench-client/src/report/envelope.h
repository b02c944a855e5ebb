/* envelope.h: a payload and its Ed25519 signature, as a DSSE envelope (docs/formats.md). */
#pragma once
#include <stddef.h>

#include "report/key.h"

static constexpr char PAYLOAD_TYPE_RUN[] = "application/vnd.truesector.run+json";
static constexpr char PAYLOAD_TYPE_WITHDRAWAL[] = "application/vnd.truesector.withdrawal+json";
constexpr size_t ENVELOPE_MAX_BYTES = 1 << 20;
constexpr size_t RUN_ID_DIGITS = 32;

struct envelope {
	const char *payload_type;
	char *payload; /* owned; NUL-terminated */
	size_t payload_bytes;
	unsigned char public_key[crypto_sign_PUBLICKEYBYTES];
	unsigned char signature[crypto_sign_BYTES];
	char run_id[RUN_ID_DIGITS + 1]; /* of the run that the payload holds or withdraws */
};

/* Takes ownership of `payload`, even on failure. A null `payload` gives -ENOMEM. */
[[nodiscard]] int envelope_sign_run(char *payload, const struct key *key, struct envelope *envelope,
				    struct error *error);
/* Signs the request to withdraw `run`. Fails unless `key` signed `run`. */
[[nodiscard]] int envelope_sign_withdrawal(const struct envelope *run, const struct key *key,
					   struct envelope *withdrawal, struct error *error);
/* Parses a run's envelope and verifies its signature. */
[[nodiscard]] int envelope_parse(const char *text, size_t length, struct envelope *envelope,
				 struct error *error);
/* Returns one newline-terminated line of JSON for the caller to free, or nullptr without memory. */
[[nodiscard]] char *envelope_serialize(const struct envelope *envelope);
/* Accepts a zeroed envelope. */
void envelope_free(struct envelope *envelope);
