/*
 * libtorch's exports take 400 kB, and an extension's imports 20 kB. To tell which releases fit
 * together, one symbol for each pair that does not is enough: its witness. An importer keeps only
 * its witnesses, and a library lists those that it lacks.
 */
#include "base/path.h"
#include "cuda/family.h"
#include "loader/graph.h"
#include "model/requirement.h"
#include "model/supplier.h"
#include "package/catalog.h"

/* The files of one record that supply one library: one file, or all of torch's. */
struct supplier {
	const struct record *record;
	VEC(struct file *) files;
};

struct library {
	VEC(struct supplier) suppliers;
	VEC(struct import) witnesses;
};

struct compaction {
	struct index names; /* a SONAME, or a family's name */
	VEC(struct library) libraries;
	struct index folders; /* that hold a file, below site-packages */
	struct index of_conda; /* the names of its packages' files */
	struct arena *arena;
};

static const char *inner_path(const struct file *file)
{
	return file->path + file->place.archive_size;
}

static const char *library_of_import(const struct import *import)
{
	const struct symbol_family *family =
		import->library ?
			NULL :
			family_of_symbol(reader_of(import->symbol, strlen(import->symbol)));

	return family ? family->name : import->library;
}

static const char *library_of_file(const struct file *file)
{
	const struct symbol_family *family =
		file->links.soname ? family_of_library(file->links.soname) : NULL;

	if (!file->links.exports_known ||
	    !(family || (file_library_name(file).library && !file_library_name(file).is_vendored)))
		return NULL;
	return family ? family->name : file->links.soname;
}

static void add_suppliers(struct compaction *compaction, const struct record *record)
{
	vec_each(file, &record->files) {
		AUTO(free) char *folder = path_folder(inner_path(*file));

		index_add_text(&compaction->folders, folder, NULL);
		if (record->package->format == PACKAGE_CONDA)
			index_add_text(&compaction->of_conda,
				       (*file)->links.soname ? (*file)->links.soname :
							       base_name((*file)->path),
				       NULL);
		if (!library_of_file(*file))
			continue;

		struct library *library = index_text_item(
			&compaction->names, &compaction->libraries, library_of_file(*file));

		if (!library->suppliers.count ||
		    library->suppliers.at[library->suppliers.count - 1].record != record)
			vec_push(&library->suppliers)->record = record;
		*vec_push(&library->suppliers.at[library->suppliers.count - 1].files) = *file;
	}
}

static bool defines(const struct supplier *supplier, const struct import *import)
{
	vec_each(file, &supplier->files)
		if (links_define(&(*file)->links, import))
			return true;
	return false;
}

/* NVIDIA moves symbols between a library's files, and the loader looks in all of them. */
static bool record_defines(const struct supplier *supplier, const struct import *import)
{
	for (size_t i = 0; import->version && i < supplier->record->files.count; i++)
		if (links_define(&supplier->record->files.at[i]->links, import))
			return true;
	return defines(supplier, import);
}

/* One that is a witness already, or else the first, as the loader would name it. */
static void find_witness(const struct file *file, const char *name, const struct supplier *supplier,
			 bool *is_witness)
{
	ptrdiff_t first = -1;

	for (size_t i = 0; i < file->links.imports.count; i++) {
		const struct import *import = &file->links.imports.at[i];

		if (!same_text(library_of_import(import), name) || record_defines(supplier, import))
			continue;
		if (is_witness[i])
			return;
		first = first < 0 ? (ptrdiff_t)i : first;
	}
	if (first >= 0)
		is_witness[first] = true;
}

static bool decides_by_itself(const struct file *file, const struct import *import)
{
	unsigned cuda;

	return starts_with(import->symbol, "nvrtcGetPTX") ||
	       starts_with(import->symbol, "nvrtcGetCUBIN") ||
	       same_text(import->symbol, file_driver_function(file, &cuda));
}

static struct library *library_named(const struct compaction *compaction, const char *name)
{
	size_t number;

	return name && index_find_text(&compaction->names, name, &number) &&
			       number < compaction->libraries.count ?
		       &compaction->libraries.at[number] :
		       NULL;
}

static void keep_witnesses(struct compaction *compaction, struct file *file)
{
	AUTO(free) bool *is_witness = memory_zeroed(file->links.imports.count + 1, sizeof(bool));
	SCOPED(index_deinit) struct index names = { 0 };
	size_t kept = 0;

	for (size_t i = 0; i < file->links.imports.count; i++) {
		const struct import *import = &file->links.imports.at[i];
		const char *name = library_of_import(import);
		const struct library *library = library_named(compaction, name);

		is_witness[i] |= decides_by_itself(file, import);
		if (!library || !index_add_text(&names, name, NULL))
			continue;
		vec_each(supplier, &library->suppliers)
			if (supplier->record->package != file->owner &&
			    supplier->files.at[0]->format == file->format &&
			    same_text(supplier->files.at[0]->machine, file->machine))
				find_witness(file, name, supplier, is_witness);
	}
	for (size_t i = 0; i < file->links.imports.count; i++) {
		const struct import *import = &file->links.imports.at[i];
		struct library *library = library_named(compaction, library_of_import(import));

		if (!is_witness[i])
			continue;
		if (library)
			*vec_push(&library->witnesses) = *import;
		file->links.imports.at[kept++] = *import;
	}
	file->links.imports.count = kept;
}

/* Of torch's files, every extension loads libc10, so that one speaks for all. */
static bool speaks_for(const struct supplier *supplier, const struct file *file)
{
	return supplier->files.count == 1 || starts_with(file->links.soname, "libc10.") ||
	       starts_with(file->links.soname, "libnccl.");
}

struct absence {
	struct file *file;
	VEC(uint64_t) keys;
};

static void find_absences(const struct library *library, const struct supplier *supplier,
			  struct file *file, struct absence *ret)
{
	SCOPED(index_deinit) struct index seen = { 0 };

	ret->file = file;
	vec_each(witness, &library->witnesses)
		if (!record_defines(supplier, witness) &&
		    index_add_text(&seen, witness->symbol, NULL))
			*vec_push(&ret->keys) =
				export_key(witness->symbol, strlen(witness->symbol));
}

static void replace_exports(struct compaction *compaction, const struct catalog *catalog)
{
	SCOPED(vec_deinit) VEC(struct absence) absences = { 0 };

	vec_each(library, &compaction->libraries)
		vec_each(supplier, &library->suppliers)
			vec_each(file, &supplier->files)
				if (speaks_for(supplier, *file))
					find_absences(library, supplier, *file,
						      vec_push(&absences));
	vec_each(record, &catalog->all) {
		vec_each(file, &(*record)->files) {
			(*file)->links.exports_known = library_of_file(*file);
			(*file)->links.exports.count = 0;
			if (!(*file)->links.exports_known)
				(*file)->links.versions.count = 0;
		}
	}
	vec_each(absence, &absences) {
		struct links *links = &absence->file->links;

		links->exports =
			(__typeof__(links->exports)){ absence->keys.at, absence->keys.count,
						      absence->keys.capacity };
		links->exports_are_absent = true;
		links_freeze_exports(links, compaction->arena);
	}
}

/* Only the folders in which some package of the catalog has a file. */
static const char *shorter_path(const struct compaction *compaction, const struct file *file,
				const char *folders)
{
	AUTO(free) char *copy = memory_string(folders ? folders : "");
	AUTO(free) char *origin = path_folder(inner_path(file));
	SCOPED(index_deinit) struct index seen = { 0 };
	SCOPED(text_deinit) struct text kept = { 0 };

	for (char *rest = copy, *folder; (folder = strsep(&rest, ":"));) {
		const char *relative = folder;
		bool is_relative =
			skip_prefix(&relative, "$ORIGIN") || skip_prefix(&relative, "${ORIGIN}");
		AUTO(free) char *spelling =
			memory_printf("%s%s", origin, relative + (*relative == '/'));
		AUTO(free) char *plain = path_as_folder(spelling);

		if (is_relative && index_find_text(&compaction->folders, plain, NULL) &&
		    index_add_text(&seen, plain, NULL))
			text_join(&kept, ":", "%s", folder);
	}
	return folders ? arena_string(compaction->arena, text_string(&kept)) : NULL;
}

/* Its solver brings each library that is not CUDA's, in the release that the package wants. */
static bool is_left_to_conda(const struct compaction *compaction, const struct file *file,
			     const char *need)
{
	return file->owner->format == PACKAGE_CONDA &&
	       !index_find_text(&compaction->of_conda, need, NULL);
}

static void shorten_links(const struct compaction *compaction, struct file *file)
{
	struct links *links = &file->links;
	size_t kept = 0;

	links->rpath = links->runpath ? NULL : shorter_path(compaction, file, links->rpath);
	links->runpath = shorter_path(compaction, file, links->runpath);
	vec_each(need, &links->needs)
		if (file->format == FORMAT_PE || is_left_to_conda(compaction, file, *need) ?
			    library_name_parse(*need).library || library_is_torch(*need) :
			    !library_is_on_every_machine(*need))
			links->needs.at[kept++] = *need;
	links->needs.count = kept;
	kept = 0;
	vec_each(need, &links->version_needs)
		if ((!library_is_on_every_machine(need->library) &&
		     name_index(links->needs.at, links->needs.count, need->library) >= 0) ||
		    library_name_parse(need->library).library ||
		    (starts_with(need->version, "GLIBC_2.") &&
		     strverscmp(need->version, USUAL_GLIBC) > 0))
			links->version_needs.at[kept++] = *need;
	links->version_needs.count = kept;
	links->plain_imports.count = 0;
	links->has_every_export = false;
}

/* A requirement stays unless it is known to have nothing to do with CUDA. Of an extra's, only those
 * stay that have a record. */
static bool is_worth_keeping(const struct catalog *catalog, const struct package *package,
			     const struct claim *claim)
{
	const char *name = claim->requirement->name.text;
	const struct platform platform = { .is_conda = package->format == PACKAGE_CONDA };
	const struct record *plain = catalog_find_any_release(catalog, name, platform.is_conda);

	if (!*name)
		return claim->kind >= CLAIM_OTHER_BUILD;
	if (catalog_knows(catalog, name, &platform) || supplier_is_nvidias(name))
		return true;
	return !platform.is_conda && !claim->requirement->is_conditional &&
	       (!plain || plain->package->claims.count);
}

static void shorten_claims(const struct catalog *catalog, struct package *package)
{
	size_t kept = 0;

	vec_each(claim, &package->claims)
		if (is_worth_keeping(catalog, package, claim))
			package->claims.at[kept++] = *claim;
	package->claims.count = kept;
}

/* A library that has nothing to do with CUDA stays only if another file needs it, or nothing else
 * shows the package's binaries. */
static void drop_idle_files(struct record *record, const struct index *needs)
{
	size_t kept = 0;

	vec_each(item, &record->files) {
		struct file *file = *item;

		if (!file->links.soname || file->links.is_python_module || file->containers.count ||
		    file->compiler_release || file_is_judged(file) ||
		    file_library_name(file).library ||
		    index_find_text(needs, file->links.soname, NULL) ||
		    (!kept && item + 1 == record->files.at + record->files.count))
			record->files.at[kept++] = file;
		else
			file_free(file);
	}
	record->files.count = kept;
}

static void drop_all_idle_files(struct catalog *catalog)
{
	SCOPED(index_deinit) struct index needs = { 0 };

	vec_each(record, &catalog->all)
		vec_each(file, &(*record)->files)
			vec_each(need, &(*file)->links.needs)
				index_add_text(&needs, *need, NULL);
	vec_each(record, &catalog->all)
		drop_idle_files(*record, &needs);
}

void catalog_compact(struct catalog *catalog)
{
	struct compaction compaction = { .arena = &catalog->arena };

	drop_all_idle_files(catalog);
	vec_each(record, &catalog->all)
		add_suppliers(&compaction, *record);
	vec_each(record, &catalog->all) {
		vec_each(file, &(*record)->files) {
			keep_witnesses(&compaction, *file);
			shorten_links(&compaction, *file);
		}
		shorten_claims(catalog, (*record)->package);
		(*record)->package->is_compact = true;
	}
	replace_exports(&compaction, catalog);
	vec_each(library, &compaction.libraries) {
		vec_each(supplier, &library->suppliers)
			vec_deinit(&supplier->files);
		vec_deinit(&library->suppliers);
		vec_deinit(&library->witnesses);
	}
	vec_deinit(&compaction.libraries);
	index_deinit(&compaction.names);
	index_deinit(&compaction.folders);
	index_deinit(&compaction.of_conda);
}
