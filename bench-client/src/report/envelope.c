#include "report/envelope.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

/* Returns DSSE's pre-authentication encoding, which the signature covers. The caller frees it. */
static unsigned char *build_signed_bytes(const struct envelope *envelope, size_t *length)
{
	char header[128];
	size_t header_bytes = snprintf(header, sizeof header, "DSSEv1 %zu %s %zu ",
				       strlen(envelope->payload_type), envelope->payload_type,
				       envelope->payload_bytes);
	*length = header_bytes + envelope->payload_bytes;
	unsigned char *bytes = malloc(*length);
	if (bytes) {
		memcpy(bytes, header, header_bytes);
		memcpy(bytes + header_bytes, envelope->payload, envelope->payload_bytes);
	}
	return bytes;
}

/* Sets run_id to the truncated SHA-256 of the public key and the payload. */
static void compute_run_id(struct envelope *envelope)
{
	crypto_hash_sha256_state state;
	unsigned char hash[crypto_hash_sha256_BYTES];
	crypto_hash_sha256_init(&state);
	crypto_hash_sha256_update(&state, envelope->public_key, sizeof envelope->public_key);
	crypto_hash_sha256_update(&state, (const unsigned char *)envelope->payload,
				  envelope->payload_bytes);
	crypto_hash_sha256_final(&state, hash);
	sodium_bin2hex(envelope->run_id, sizeof envelope->run_id, hash, RUN_ID_DIGITS / 2);
}

static int sign_payload(const char *payload_type, char *payload, const struct key *key,
			struct envelope *envelope, struct error *error)
{
	*envelope = (struct envelope){ .payload_type = payload_type, .payload = payload };
	envelope->payload_bytes = payload ? strlen(payload) : 0;
	size_t length;
	unsigned char *bytes = payload ? build_signed_bytes(envelope, &length) : nullptr;
	if (!bytes) {
		envelope_free(envelope);
		return error_set(error, -ENOMEM, "out of memory");
	}
	memcpy(envelope->public_key, key->public_key, sizeof envelope->public_key);
	crypto_sign_detached(envelope->signature, nullptr, bytes, length, key->secret_key);
	free(bytes);
	return 0;
}

int envelope_sign_run(char *payload, const struct key *key, struct envelope *envelope,
		      struct error *error)
{
	int result = sign_payload(PAYLOAD_TYPE_RUN, payload, key, envelope, error);
	if (!result)
		compute_run_id(envelope);
	return result;
}

int envelope_sign_withdrawal(const struct envelope *run, const struct key *key,
			     struct envelope *withdrawal, struct error *error)
{
	if (memcmp(key->public_key, run->public_key, sizeof run->public_key) != 0)
		return error_set(error, -EPERM, "it was signed with another key");
	char payload[128];
	snprintf(payload, sizeof payload, "{\"format\": 1, \"run_id\": \"%s\"}", run->run_id);
	int result = sign_payload(PAYLOAD_TYPE_WITHDRAWAL, strdup(payload), key, withdrawal, error);
	memcpy(withdrawal->run_id, run->run_id, sizeof run->run_id);
	return result;
}

static bool verify_signature(const struct envelope *envelope)
{
	size_t length;
	unsigned char *bytes = build_signed_bytes(envelope, &length);
	bool is_valid = bytes && crypto_sign_verify_detached(envelope->signature, bytes, length,
							     envelope->public_key) == 0;
	free(bytes);
	return is_valid;
}

/* DSSE allows both the standard and the URL-safe alphabet. */
static bool decode_base64(const char *text, void *bytes, size_t capacity, size_t *length)
{
	int variant = strpbrk(text, "-_") ? sodium_base64_VARIANT_URLSAFE_NO_PADDING
					  : sodium_base64_VARIANT_ORIGINAL_NO_PADDING;
	return !sodium_base642bin(bytes, capacity, text, strlen(text), "=", length, nullptr,
				  variant);
}

static int unpack_envelope(json_t *root, struct envelope *envelope, struct error *error)
{
	const char *payload_type, *payload, *key_id, *signature;
	json_error_t json_error;
	size_t length;
	if (json_object_get(root, "drive") && !json_object_get(root, "payload")) {
		error_set(error, -EINVAL,
			  "it is a report without its signature, as --json prints it");
		return error_set_hint(
			error, "Use the file that the test saved, or the one from --output.");
	}
	if (json_unpack_ex(root, &json_error, 0, "{s:s, s:s, s:[{s:s, s:s}!]}", "payloadType",
			   &payload_type, "payload", &payload, "signatures", "keyid", &key_id,
			   "sig", &signature))
		return error_set(error, -EINVAL, "it is not a signed result (%s)", json_error.text);
	if (strcmp(payload_type, PAYLOAD_TYPE_RUN) != 0)
		return error_set(error, -EINVAL, "its payloadType is \"%s\", not \"%s\"",
				 payload_type, PAYLOAD_TYPE_RUN);
	if (sodium_hex2bin(envelope->public_key, sizeof envelope->public_key, key_id,
			   strlen(key_id), nullptr, &length, nullptr) ||
	    length != sizeof envelope->public_key)
		return error_set(error, -EINVAL, "its keyid is not 64 hex digits");
	if (!decode_base64(signature, envelope->signature, sizeof envelope->signature, &length) ||
	    length != sizeof envelope->signature)
		return error_set(error, -EINVAL, "its signature is not 64 bytes in base64");
	envelope->payload = calloc(strlen(payload) + 1, 1);
	if (!envelope->payload)
		return error_set(error, -ENOMEM, "out of memory");
	if (!decode_base64(payload, envelope->payload, strlen(payload), &envelope->payload_bytes))
		return error_set(error, -EINVAL, "its payload is not base64");
	if (!verify_signature(envelope))
		return error_set(error, -EBADMSG,
				 "its signature does not match: it was changed after signing");
	compute_run_id(envelope);
	return 0;
}

int envelope_parse(const char *text, size_t length, struct envelope *envelope, struct error *error)
{
	*envelope = (struct envelope){ .payload_type = PAYLOAD_TYPE_RUN };
	size_t mark_bytes = strlen(BYTE_ORDER_MARK);
	if (length >= mark_bytes && memcmp(text, BYTE_ORDER_MARK, mark_bytes) == 0) {
		text += mark_bytes;
		length -= mark_bytes;
	}
	if (length == 0)
		return error_set(error, -EINVAL, "it is empty");
	if (memchr(text, '\0', length))
		return error_set(error, -EINVAL, "it is binary or UTF-16, not UTF-8 text");

	json_error_t json_error;
	json_t *root = json_loadb(text, length, JSON_REJECT_DUPLICATES, &json_error);
	if (!root)
		return error_set(error, -EINVAL, "it is not valid JSON (line %d: %s)",
				 json_error.line, json_error.text);
	int result = unpack_envelope(root, envelope, error);
	json_decref(root);
	if (result)
		envelope_free(envelope);
	return result;
}

static char *encode_base64(const void *bytes, size_t length)
{
	size_t capacity = sodium_base64_encoded_len(length, sodium_base64_VARIANT_ORIGINAL);
	char *text = malloc(capacity);
	if (text)
		sodium_bin2base64(text, capacity, bytes, length, sodium_base64_VARIANT_ORIGINAL);
	return text;
}

char *envelope_serialize(const struct envelope *envelope)
{
	char key_id[2 * sizeof envelope->public_key + 1], *text;
	sodium_bin2hex(key_id, sizeof key_id, envelope->public_key, sizeof envelope->public_key);
	char *payload = encode_base64(envelope->payload, envelope->payload_bytes);
	char *signature = encode_base64(envelope->signature, sizeof envelope->signature);
	/* Hex, base64 and the two payload types need no JSON escaping. */
	if (!payload || !signature ||
	    asprintf(&text,
		     "{\"payloadType\": \"%s\", \"payload\": \"%s\", "
		     "\"signatures\": [{\"keyid\": \"%s\", \"sig\": \"%s\"}]}\n",
		     envelope->payload_type, payload, key_id, signature) < 0)
		text = nullptr;
	free(payload);
	free(signature);
	return text;
}

void envelope_free(struct envelope *envelope)
{
	free(envelope->payload);
	envelope->payload = nullptr;
}
