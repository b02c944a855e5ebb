/* key.h: the Ed25519 key that identifies a submitter. Call sodium_init() first. */
#pragma once
#include <sodium.h>

#include "util/error.h"

constexpr size_t UNIT_ID_DIGITS = 32;

struct key {
	unsigned char public_key[crypto_sign_PUBLICKEYBYTES];
	unsigned char secret_key[crypto_sign_SECRETKEYBYTES];
};

/* `home` is as in get_user_directory(). */
[[nodiscard]] int key_load(const char *home, struct key *key, struct error *error);
/* Creates the key file on first use, with mode 0600. Concurrent processes get the same key. */
[[nodiscard]] int key_load_or_create(struct key *key, struct error *error);

/* Stores a keyed hash of `serial`, which identifies one physical drive among this key's results
 * without disclosing its serial number. */
void key_derive_unit_id(const struct key *key, const char *serial,
			char unit_id[UNIT_ID_DIGITS + 1]);
