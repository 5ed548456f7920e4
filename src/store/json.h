/* What the readers and writers of our JSON share. fatscan-json(5) describes the documents. */
#pragma once

#include <stdio.h>

#include "base/json.h"
#include "cuda/arch.h"

#define SCHEMA_VERSION 1

/* Each gives JSON's null for NULL, or for a version or capability of 0. Bytes that are not UTF-8
 * become U+FFFD. */
json_t *store_string(const char *text);
json_t *store_version(unsigned version);
json_t *store_cc(unsigned sm);
json_t *store_number_or_null(uint64_t number);
json_t *store_strings(const name_list *names);
/* The capabilities in a set, and "later" for GPUs yet to come. */
json_t *store_gpus(uint64_t gpus);
/* The first driver branch of a CUDA version. */
json_t *store_branch(unsigned cuda);
/* Sets @key, and beside it KEY_hex if the path is not UTF-8. */
void store_path(json_t *object, const char *key, const char *path);

/* These take over @value. */
void store_append(json_t *array, json_t *value);
void store_set(json_t *object, const char *key, json_t *value);
#define store_set_number(object, key, number) \
	store_set(object, key, json_integer((json_int_t)(number)))
#define store_set_string(object, key, text) store_set(object, key, store_string(text))
#define store_set_bool(object, key, value) store_set(object, key, json_boolean(value))
/* For keys that are absent where they do not apply. */
void store_set_if(json_t *object, const char *key, bool holds);
void store_set_unless_empty(json_t *object, const char *key, json_t *value);

/* A document's first keys. */
json_t *store_document(void);
/* Adds a value's text to @ret, and releases it. */
void store_dump(json_t *value, size_t flags, struct text *ret);
/* Prints and releases a whole document. */
void store_print(json_t *document, FILE *out);

/* Parses a document of ours, and checks its version. With @ret_used, more may follow it. */
MUST_CHECK struct error *store_parse(struct reader bytes, size_t *ret_used, json_t **ret);

/* Reads fields, and remembers the first that is wrong. An absent or null field gives zero, unless
 * it is required. */
struct fields {
	struct arena *arena;
	struct error *error;
};

void fields_reject(struct fields *fields, const char *key, const char *expected);
const char *field_string(struct fields *fields, const json_t *object, const char *key);
/* Never NULL. */
const char *field_path(struct fields *fields, const json_t *object, const char *key);
uint64_t field_number(struct fields *fields, const json_t *object, const char *key);
bool field_bool(struct fields *fields, const json_t *object, const char *key);
unsigned field_version(struct fields *fields, const json_t *object, const char *key);
/* @fallback is for an absent field; -1 makes it required. */
int field_name(struct fields *fields, const json_t *object, const char *key,
	       const char *const *names, size_t count, int fallback);
#define field_enum(fields, object, key, names, fallback) \
	field_name(fields, object, key, names, COUNT_OF(names), fallback)
/* Adds the strings of an array to @ret. */
void field_strings(struct fields *fields, const json_t *object, const char *key, name_list *ret);
/* An array, which is required. */
const json_t *field_array(struct fields *fields, const json_t *object, const char *key);
