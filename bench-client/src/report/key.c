#include "report/key.h"

#include <stdlib.h>
#include <string.h>

#include "report/files.h"

constexpr size_t KEY_FILE_MAX_BYTES = 4096;

static int get_key_path(const char *home, char path[PATH_MAX], struct error *error)
{
	char directory[PATH_MAX];
	if (get_user_directory(home, DIRECTORY_CONFIG, directory, error))
		return error->code;
	return join_path(path, directory, "key", error);
}

int key_load(const char *home, struct key *key, struct error *error)
{
	char path[PATH_MAX], *text;
	size_t length, seed_bytes = 0;
	if (get_key_path(home, path, error))
		return error->code;
	if (read_file(path, KEY_FILE_MAX_BYTES, &text, &length, error))
		return error_add_prefix(error, "cannot read the key %s", path);

	unsigned char seed[crypto_sign_SEEDBYTES];
	bool is_invalid =
		sodium_hex2bin(seed, sizeof seed, text, length, " \r\n", &seed_bytes, nullptr);
	sodium_memzero(text, length);
	free(text);
	if (is_invalid || seed_bytes != sizeof seed) {
		error_set(error, -EINVAL, "the key %s is damaged: expected 64 hex digits", path);
		return error_set_hint(error, "Restore it from a backup, or move it away to get a "
					     "new key, which cannot withdraw earlier results.");
	}
	crypto_sign_seed_keypair(key->public_key, key->secret_key, seed);
	sodium_memzero(seed, sizeof seed);
	return 0;
}

static int write_new_key(const char *path, struct error *error)
{
	char text[2 * crypto_sign_SEEDBYTES + 2] = "";
	unsigned char seed[crypto_sign_SEEDBYTES];
	randombytes_buf(seed, sizeof seed);
	sodium_bin2hex(text, sizeof text, seed, sizeof seed);
	text[2 * sizeof seed] = '\n';
	int result = write_file(path, text, 0600, error);
	sodium_memzero(seed, sizeof seed);
	sodium_memzero(text, sizeof text);
	return result;
}

/* Uses a lock rather than link(2), because FAT, as on a rescue USB stick, has no hard links. */
static int create_key(const char *path, struct error *error)
{
	char directory[PATH_MAX];
	if (create_user_directory(DIRECTORY_CONFIG, directory, error))
		return error->code;
	int lock = os_lock_directory(directory);
	if (lock < 0)
		return error_set(error, lock, "cannot lock %s: %s", directory, strerror(-lock));
	int result = os_path_exists(path) ? 0 : write_new_key(path, error);
	os_unlock_directory(lock);
	return result;
}

int key_load_or_create(struct key *key, struct error *error)
{
	char path[PATH_MAX];
	/* A dangling link, such as to an unmounted disk, counts as a key and is not replaced. */
	if (get_key_path(nullptr, path, error) ||
	    (!os_path_exists(path) && create_key(path, error)))
		return error->code;
	return key_load(nullptr, key, error);
}

void key_derive_unit_id(const struct key *key, const char *serial, char unit_id[UNIT_ID_DIGITS + 1])
{
	/* A derived subkey, so that the signing key is used only for signing. */
	unsigned char seed[crypto_sign_SEEDBYTES], hash_key[crypto_generichash_KEYBYTES];
	unsigned char hash[UNIT_ID_DIGITS / 2];
	crypto_sign_ed25519_sk_to_seed(seed, key->secret_key);
	crypto_kdf_derive_from_key(hash_key, sizeof hash_key, 1, "unit_id_", seed);
	crypto_generichash(hash, sizeof hash, (const unsigned char *)serial, strlen(serial),
			   hash_key, sizeof hash_key);
	sodium_bin2hex(unit_id, UNIT_ID_DIGITS + 1, hash, sizeof hash);
	sodium_memzero(seed, sizeof seed);
	sodium_memzero(hash_key, sizeof hash_key);
}
