#include "store/links.h"

#include "cuda/family.h"

static const struct symbol_family *family_of(const char *symbol)
{
	return family_of_symbol(reader_of(symbol, strlen(symbol)));
}

/* torch's own imports from itself are never judged, and there are tens of thousands. */
static bool is_worth_keeping(const struct links_writer *writer, const struct file *file,
			     const struct import *import)
{
	return import->library || family_of(import->symbol) != family_of_torch ||
	       !index_find(&writer->torch_packages, &file->owner, sizeof(void *), NULL);
}

static uint64_t key_of_spelling(const char *spelling)
{
	const char *version = strchr(spelling, '@');
	uint64_t key =
		export_key(spelling, version ? (size_t)(version - spelling) : strlen(spelling));

	return version ? export_key_with_version(key, version + 1) : key;
}

static void want(struct links_writer *writer, const char *spelling)
{
	uint64_t key = key_of_spelling(spelling);

	if (index_add(&writer->wanted_keys, &key, sizeof(key), NULL))
		*vec_push(&writer->spellings) = spelling;
}

void links_writer_init(struct links_writer *writer, const struct inventory *inventory)
{
	*writer = (struct links_writer){ 0 };
	vec_each(file, &inventory->files)
		if ((*file)->owner && same_text(base_name((*file)->path), "libc10.so"))
			index_add(&writer->torch_packages, &(*file)->owner, sizeof(void *), NULL);
	want(writer, TORCH_CHECK_FAIL_OLD_ABI);
	want(writer, TORCH_CHECK_FAIL_CXX11_ABI);
	vec_each(file, &inventory->files) {
		vec_each(symbol, &(*file)->links.plain_imports)
			want(writer, *symbol);
		vec_each(import, &(*file)->links.imports) {
			if (!is_worth_keeping(writer, *file, import))
				continue;
			want(writer, import->symbol);
			if (!import->version)
				continue;
			want(writer, arena_printf(&writer->arena, "%s@%s", import->symbol,
						  import->version));
			want(writer, arena_printf(&writer->arena, "%s@", import->symbol));
		}
	}
}

void links_writer_deinit(struct links_writer *writer)
{
	index_deinit(&writer->torch_packages);
	index_deinit(&writer->wanted_keys);
	vec_deinit(&writer->spellings);
	arena_deinit(&writer->arena);
}

static void append_under(json_t *object, const char *key, const char *text)
{
	AUTO(json_decref) json_t *valid = store_string(key);

	key = json_string_value(valid);
	if (!json_object_get(object, key))
		store_set(object, key, json_array());
	store_append(json_object_get(object, key), store_string(text));
}

/* The one version that a file needs of a library; NULL if it needs none, or several. */
static const char *only_version(const struct links *links, const char *library)
{
	const char *found = NULL;

	vec_each(need, &links->version_needs) {
		if (!same_text(need->library, library))
			continue;
		if (found)
			return NULL;
		found = need->version;
	}
	return found;
}

/* An import of a family stands under the need that should supply it, or else under the family. */
static const char *key_of_import(const struct links *links, const struct import *import)
{
	const struct symbol_family *family = family_of(import->symbol);

	if (import->library || !family)
		return import->library ? import->library : family_of_torch->name;
	vec_each(need, &links->needs)
		if (family != family_of_torch && family_of_library(*need) == family)
			return *need;
	return family->name;
}

static void set_imports(json_t *object, const struct links_writer *writer, const struct file *file)
{
	const struct links *links = &file->links;
	json_t *imports = json_object(), *by_version = json_object(), *data = json_array();

	vec_each(import, &links->imports) {
		if (!is_worth_keeping(writer, file, import))
			continue;
		append_under(imports, key_of_import(links, import), import->symbol);
		if (import->version && !only_version(links, import->library))
			append_under(by_version, import->version, import->symbol);
		if (import->is_data && links->binds_lazily)
			store_append(data, store_string(import->symbol));
	}
	store_set(object, "imports", imports);
	store_set_unless_empty(object, "imports_by_version", by_version);
	store_set_unless_empty(object, "data_imports", data);
}

static void set_exports(json_t *object, const struct links_writer *writer,
			const struct links *links)
{
	SCOPED(vec_deinit) name_list wanted = { 0 };
	json_t *plain = json_array(), *versioned = json_array();
	size_t number;

	vec_each(key, &links->exports)
		if (index_find(&writer->wanted_keys, key, sizeof(*key), &number))
			*vec_push(&wanted) = writer->spellings.at[number];
	vec_sort(&wanted, names_compare);
	vec_each(spelling, &wanted)
		store_append(strchr(*spelling, '@') ? versioned : plain, store_string(*spelling));
	store_set(object, links->exports_are_absent ? "lacks" : "exports", plain);
	store_set_unless_empty(object, "versioned_exports", versioned);
}

static void set_loader_facts(json_t *object, const struct links *links)
{
	json_t *needed = json_object();

	vec_each(need, &links->version_needs)
		append_under(needed, need->library, need->version);
	store_set(object, "needed_versions", needed);
	store_set_unless_empty(object, "versions", store_strings(&links->versions));
	store_set_unless_empty(object, "opens", store_strings(&links->opens));
	store_set_if(object, "program", links->is_program);
	store_set_if(object, "binds_lazily", links->binds_lazily);
	store_set_if(object, "executable_stack", links->needs_executable_stack);
	store_set_if(object, "stub", links->is_stub);
	store_set_if(object, "dlopen", links->imports_dlopen);
}

json_t *store_links(const struct links_writer *writer, const struct file *file)
{
	const struct links *links = &file->links;

	if (!(links->facts & FACTS_LINKS))
		return json_null();

	json_t *object = json_object();
	store_set_string(object, "soname", links->soname);
	store_set_string(object, "rpath", links->rpath);
	store_set_string(object, "runpath", links->runpath);
	store_set(object, "needs", store_strings(&links->needs));
	set_imports(object, writer, file);
	if (links->exports_known)
		set_exports(object, writer, links);
	else
		store_set(object, "exports", json_null());
	store_set_bool(object, "python_module", links->is_python_module);
	if (links->facts & FACTS_LOADER)
		set_loader_facts(object, links);
	if (links->facts & FACTS_IMPORTS)
		store_set(object, "plain_imports", store_strings(&links->plain_imports));
	store_set_if(object, "every_export", links->has_every_export);
	store_set_if(object, "opens_driver", links->opens_driver);
	store_set_if(object, "opens_math_libraries", links->opens_math_libraries);
	return object;
}

static void read_version_needs(struct fields *fields, json_t *needed, struct links *links)
{
	const char *library;
	json_t *versions;

	json_object_foreach(needed, library, versions) {
		SCOPED(vec_deinit) name_list names = { 0 };

		field_strings(fields, needed, library, &names);
		vec_each(name, &names)
			*vec_push(&links->version_needs) =
				(struct version_need){ arena_string(fields->arena, library),
						       *name };
	}
	vec_freeze(&links->version_needs, fields->arena);
}

static void index_strings(const json_t *array, struct index *ret)
{
	json_each(text, array)
		if (json_is_string(text))
			index_add_text(ret, json_string_value(text), NULL);
}

static void read_imports(struct fields *fields, const json_t *object, struct links *links)
{
	json_t *imports = json_object_get(object, "imports"), *symbols;
	SCOPED(vec_deinit) name_list versions = { 0 };
	SCOPED(index_deinit) struct index versioned = { 0 };
	SCOPED(index_deinit) struct index data = { 0 };
	const char *key;
	size_t number;

	index_strings(json_object_get(object, "data_imports"), &data);
	json_object_foreach(json_object_get(object, "imports_by_version"), key, symbols) {
		index_strings(symbols, &versioned);
		for (const char *version = arena_string(fields->arena, key);
		     versions.count < versioned.keys.count;)
			*vec_push(&versions) = version;
	}
	json_object_foreach(imports, key, symbols) {
		SCOPED(vec_deinit) name_list names = { 0 };
		const char *library = arena_string(fields->arena, key),
			   *usual = only_version(links, key);

		field_strings(fields, imports, key, &names);
		vec_each(name, &names) {
			const char *version =
				versions.at && index_find_text(&versioned, *name, &number) ?
					versions.at[number] :
					usual;

			*vec_push(&links->imports) =
				(struct import){ *name,
						 !version && family_of(*name) ? NULL : library,
						 version, index_find_text(&data, *name, NULL) };
		}
	}
	vec_freeze(&links->imports, fields->arena);
}

static void read_exports(struct fields *fields, const json_t *object, struct links *links)
{
	SCOPED(vec_deinit) name_list spellings = { 0 };

	links->exports_are_absent = json_is_array(json_object_get(object, "lacks"));
	links->exports_known =
		links->exports_are_absent || json_is_array(json_object_get(object, "exports"));
	field_strings(fields, object, "lacks", &spellings);
	field_strings(fields, object, "exports", &spellings);
	field_strings(fields, object, "versioned_exports", &spellings);
	vec_each(spelling, &spellings)
		*vec_push(&links->exports) = key_of_spelling(*spelling);
	links_freeze_exports(links, fields->arena);
}

void field_links(struct fields *fields, const json_t *object, struct links *ret)
{
	json_t *needed = json_object_get(object, "needed_versions");

	*ret = (struct links){
		.facts = (json_is_object(object) ? FACTS_LINKS : 0) | (needed ? FACTS_LOADER : 0) |
			 (json_object_get(object, "plain_imports") ? FACTS_IMPORTS : 0),
		.has_every_export = field_bool(fields, object, "every_export"),
		.opens_driver = field_bool(fields, object, "opens_driver"),
		.opens_math_libraries = field_bool(fields, object, "opens_math_libraries"),
		.is_python_module = field_bool(fields, object, "python_module"),
		.is_program = field_bool(fields, object, "program"),
		.binds_lazily = field_bool(fields, object, "binds_lazily"),
		.needs_executable_stack = field_bool(fields, object, "executable_stack"),
		.is_stub = field_bool(fields, object, "stub"),
		.imports_dlopen = field_bool(fields, object, "dlopen"),
		.soname = field_string(fields, object, "soname"),
		.rpath = field_string(fields, object, "rpath"),
		.runpath = field_string(fields, object, "runpath"),
	};
	field_strings(fields, object, "needs", &ret->needs);
	vec_freeze(&ret->needs, fields->arena);
	field_strings(fields, object, "versions", &ret->versions);
	vec_freeze(&ret->versions, fields->arena);
	field_strings(fields, object, "opens", &ret->opens);
	vec_freeze(&ret->opens, fields->arena);
	field_strings(fields, object, "plain_imports", &ret->plain_imports);
	vec_freeze(&ret->plain_imports, fields->arena);
	read_version_needs(fields, needed, ret);
	read_imports(fields, object, ret);
	read_exports(fields, object, ret);
}
