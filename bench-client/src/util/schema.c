#include "util/schema.h"

#include <stdint.h>
#include <string.h>

static uint64_t load_integer(const void *member, size_t size)
{
	switch (size) {
	case 1:
		return *(const uint8_t *)member;
	case 2:
		return *(const uint16_t *)member;
	case 4:
		return *(const uint32_t *)member;
	default:
		return *(const uint64_t *)member;
	}
}

static void store_integer(void *member, size_t size, uint64_t value)
{
	switch (size) {
	case 1:
		*(uint8_t *)member = value;
		break;
	case 2:
		*(uint16_t *)member = value;
		break;
	case 4:
		*(uint32_t *)member = value;
		break;
	default:
		*(uint64_t *)member = value;
	}
}

static bool is_blank(const json_t *value)
{
	return json_is_null(value) || json_is_false(value) ||
	       (json_is_integer(value) && json_integer_value(value) == 0);
}

static bool is_blank_object(json_t *object)
{
	for (void *iterator = json_object_iter(object); iterator;
	     iterator = json_object_iter_next(object, iterator))
		if (!is_blank(json_object_iter_value(iterator)))
			return false;
	return true;
}

static json_t *write_list(const struct field *field, const char *source)
{
	size_t count = load_integer(source + field->count_offset, sizeof count);
	json_t *list = count ? json_array() : nullptr;
	for (size_t i = 0; i < count; i++)
		json_array_append_new(
			list,
			schema_write(field->fields, source + field->offset + i * field->item_size));
	return list;
}

json_t *schema_write_set(const char *const *names, size_t name_count, uint64_t bits)
{
	json_t *list = json_array();
	for (size_t i = 0; i < name_count; i++)
		if (bits >> i & 1)
			json_array_append_new(list, json_string(names[i]));
	return list;
}

/* Returns nullptr to omit the field. */
static json_t *write_field(const struct field *field, const char *source)
{
	const char *member = source + field->offset;
	if (field->kind == FIELD_TEXT)
		return member[0] ? json_string(member) : json_null();
	if (field->kind == FIELD_LIST)
		return write_list(field, source);
	if (field->kind == FIELD_OBJECT) {
		json_t *object = schema_write(field->fields, member);
		if (!is_blank_object(object))
			return object;
		json_decref(object);
		return nullptr;
	}
	uint64_t value = load_integer(member, field->size);
	switch (field->kind) {
	case FIELD_NONZERO:
		return value ? json_integer((json_int_t)value) : json_null();
	case FIELD_SIGNED:
		return value <= INT32_MAX ? json_integer((json_int_t)value) : json_null();
	case FIELD_FLAG:
		return json_boolean(value);
	case FIELD_SWITCH:
		return value ? json_boolean(value - 1) : json_null();
	case FIELD_CHOICE:
		return field->names[value] ? json_string(field->names[value]) : json_null();
	case FIELD_SET:
		return value ? schema_write_set(field->names, field->name_count, value) : nullptr;
	default:
		return json_integer((json_int_t)value);
	}
}

json_t *schema_write(const struct field *fields, const void *source)
{
	json_t *object = json_object();
	for (const struct field *field = fields; field->name; field++) {
		json_t *value = write_field(field, source);
		if (value && !(field->is_omitted_if_null && json_is_null(value)))
			json_object_set_new(object, field->name, value);
	}
	return object;
}

/* Returns field->name_count if `value` is not one of the names. */
static size_t find_name_index(const struct field *field, const json_t *value)
{
	const char *name = json_string_value(value);
	for (size_t i = 0; name && i < field->name_count; i++)
		if (field->names[i] && strcmp(field->names[i], name) == 0)
			return i;
	return field->name_count;
}

static int read_choice(const struct field *field, const json_t *value, void *member,
		       struct error *error)
{
	size_t index = find_name_index(field, value);
	if (index == field->name_count)
		return error_set(error, -EINVAL, " has a value that this version does not know");
	store_integer(member, field->size, index);
	return 0;
}

static int read_set(const struct field *field, const json_t *list, void *member,
		    struct error *error)
{
	if (!json_is_array(list))
		return error_set(error, -EINVAL, " is not a list");
	uint64_t bits = 0;
	for (size_t i = 0; i < json_array_size(list); i++) {
		size_t index = find_name_index(field, json_array_get(list, i));
		bits |= index < field->name_count ? UINT64_C(1) << index : 0;
	}
	store_integer(member, field->size, bits);
	return 0;
}

static int read_number(const struct field *field, const json_t *value, void *member,
		       struct error *error)
{
	json_int_t min = field->kind == FIELD_NONZERO && field->required;
	json_int_t max = field->kind == FIELD_SIGNED ? INT32_MAX
			 : field->size == 8	     ? INT64_MAX
						     : (1LL << 8 * field->size) - 1;
	json_int_t number = json_integer_value(value);
	if (!json_is_integer(value) || number < min || number > max)
		return error_set(error, -EINVAL, " is not a whole number from %lld to %lld", min,
				 max);
	store_integer(member, field->size, number);
	return 0;
}

static int read_list(const struct field *field, const json_t *list, char *target,
		     struct error *error)
{
	size_t count = json_array_size(list), capacity = field->size / field->item_size;
	if (!json_is_array(list) || count > capacity)
		return error_set(error, -EINVAL, " is not a list of at most %zu", capacity);
	for (size_t i = 0; i < count; i++) {
		struct error cause;
		if (schema_read(field->fields, json_array_get(list, i),
				target + field->offset + i * field->item_size, &cause))
			return error_set(error, -EINVAL, "[%zu]%s", i, cause.message);
	}
	store_integer(target + field->count_offset, sizeof count, count);
	return 0;
}

static int read_field(const struct field *field, const json_t *value, char *target,
		      struct error *error)
{
	char *member = target + field->offset;
	switch (field->kind) {
	case FIELD_FLAG:
	case FIELD_SWITCH:
		if (!json_is_boolean(value))
			return error_set(error, -EINVAL, " is neither true nor false");
		store_integer(member, field->size,
			      json_is_true(value) + (field->kind == FIELD_SWITCH));
		return 0;
	case FIELD_TEXT:
		if (!json_is_string(value) || json_string_length(value) >= field->size)
			return error_set(error, -EINVAL, " is not text of at most %zu bytes",
					 field->size - 1);
		memcpy(member, json_string_value(value), json_string_length(value));
		return 0;
	case FIELD_CHOICE:
		return read_choice(field, value, member, error);
	case FIELD_SET:
		return read_set(field, value, member, error);
	case FIELD_OBJECT:
		return schema_read(field->fields, value, member, error);
	case FIELD_LIST:
		return read_list(field, value, target, error);
	default:
		return read_number(field, value, member, error);
	}
}

int schema_read(const struct field *fields, const json_t *object, void *target, struct error *error)
{
	if (!json_is_object(object))
		return error_set(error, -EINVAL, " is not an object");
	for (const struct field *field = fields; field->name; field++) {
		const json_t *value = json_object_get(object, field->name);
		struct error cause;
		if (value && !json_is_null(value)) {
			if (read_field(field, value, target, &cause))
				return error_set(error, -EINVAL, ".%s%s", field->name,
						 cause.message);
		} else if (field->required) {
			return error_set(error, -EINVAL, ".%s is missing", field->name);
		} else if (field->kind == FIELD_SIGNED) {
			store_integer((char *)target + field->offset, field->size, UINT32_MAX);
		}
	}
	return 0;
}
