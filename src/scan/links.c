#include "scan/links.h"

#include "base/json.h"
#include "cuda/driver_function.h"
#include "cuda/family.h"
#include "cuda/library.h"

#define RELEASE_LEAD "Cuda compilation tools, release "
#define SEARCH_STEP (256 * KIB)
#define LARGEST_NOTE (64 * KIB)

/* A table of names up to this size is read whole, whoever made the library. */
#define SMALL_NAMES MIB
#define LARGEST_STUB MIB
#define STUB_NOTICE "running using the stub version"

struct sieve {
	struct file *file;
	const struct host *host;
	const char *libcuda; /* the need of that name, or NULL */
	bool uses_family;
	bool uses_cuda; /* and is neither one of NVIDIA's nor an extension of torch, whose exports
			   are not all kept */
	bool keeps_every_export; /* and not only those of a family */
};

static void take_export(struct sieve *sieve, const struct symbol *symbol)
{
	struct links *links = &sieve->file->links;

	links->is_python_module |= reader_has_literal(symbol->name, 0, "PyInit_");
	if (!sieve->keeps_every_export && !family_of_symbol(symbol->name))
		return;
	/* Only a file that was linked without its C library asks for those by name alone. */
	if (symbol->version && symbol_version_is_closed(symbol->version) &&
	    !sieve->file->place.is_supplier)
		return;
	uint64_t key = export_key(symbol->name.data, symbol->name.size);
	if (!symbol->is_hidden)
		*vec_push(&links->exports) = key;
	if (links->versions.count)
		*vec_push(&links->exports) =
			export_key_with_version(key, symbol->version ? symbol->version : "");
}

/* The driver's functions have no versions. */
static bool is_driver_function(const struct sieve *sieve, struct reader name)
{
	return sieve->libcuda && reader_has_literal(name, 0, "cu") &&
	       driver_function_since(label_printf("%.*s", (int)name.size, name.data).text);
}

/* By Python, by the driver's libraries, or by a device link. */
static bool is_supplied_unseen(struct reader name)
{
	return reader_has_literal(name, 0, "Py") || reader_has_literal(name, 0, "_Py") ||
	       reader_has_literal(name, 0, "cu") || reader_has_literal(name, 0, "nvml") ||
	       reader_has_literal(name, 0, "NvEnc") || reader_has_literal(name, 0, "__cuda") ||
	       reader_has_literal(name, 0, "__fatbinwrap");
}

static void take_import(struct sieve *sieve, const struct symbol *symbol)
{
	struct import import = { NULL, symbol->library, symbol->version, symbol->is_data };

	sieve->file->links.imports_dlopen |= reader_equals(symbol->name, "dlopen");
	if (symbol->version && symbol_version_is_closed(symbol->version))
		return;
	if (!import.library && is_driver_function(sieve, symbol->name))
		import.library = sieve->libcuda;
	if (!import.library && !family_of_symbol(symbol->name)) {
		if (sieve->uses_cuda && !is_supplied_unseen(symbol->name))
			*vec_push(&sieve->file->links.plain_imports) =
				reader_copy(symbol->name, &sieve->file->arena);
		return;
	}
	import.symbol = reader_copy(symbol->name, &sieve->file->arena);
	*vec_push(&sieve->file->links.imports) = import;
}

static void take_symbol(void *sieve, const struct symbol *symbol)
{
	if (symbol->is_defined)
		take_export(sieve, symbol);
	else
		take_import(sieve, symbol);
}

/* The first is the file's own name. */
static bool has_open_versions(const struct links *links)
{
	for (size_t i = 1; i < links->versions.count; i++)
		if (!symbol_version_is_closed(links->versions.at[i]))
			return true;
	return false;
}

static bool wants_exports(void *context)
{
	struct sieve *sieve = context;
	struct file *file = sieve->file;
	/* Any other name shows a module by itself. */
	bool may_be_module = file->containers.count && starts_with(base_name(file->path), "lib");

	sieve->keeps_every_export = sieve->host->dynamic.names.size <= SMALL_NAMES ||
				    file_library_name(file).library ||
				    has_open_versions(&file->links);
	file->links.exports_known =
		!file->links.is_program && (sieve->keeps_every_export || sieve->uses_family);
	return file->links.exports_known || may_be_module;
}

static void read_symbols(struct file *file, const struct host *host)
{
	const struct nvidia_library *own = file_library_name(file).library;
	struct sieve sieve = { file, host,
			       .uses_family = family_of_library(base_name(file->path)) };

	if ((own && own->role == ROLE_DRIVER) || !host->dynamic.symbols.size)
		return;
	sieve.uses_cuda = !own && file_is_judged(file) && !file_needs_torch(file);
	vec_each(need, &file->links.needs) {
		sieve.uses_family |= family_of_library(*need) != NULL;
		if (library_is_libcuda(*need))
			sieve.libcuda = *need;
	}
	if (file_add_problem(file,
			     host_visit_symbols(file, host,
						&(struct symbol_visitor){ wants_exports,
									  take_symbol, &sieve })))
		file->links.exports_known = false;
	file->links.has_every_export = file->links.exports_known && sieve.keeps_every_export;
	vec_freeze(&file->links.imports, &file->arena);
	vec_freeze(&file->links.plain_imports, &file->arena);
	links_freeze_exports(&file->links, &file->arena);
}

/* The stub of libcuda needs no other library, and the toolkit's others say what they are. */
static struct error *find_stub_notice(struct file *file)
{
	SCOPED(window_deinit) struct window window = { .source = file->source };
	const struct nvidia_library *library = file_library_name(file).library;
	struct reader bytes;

	if (!library || file->format != FORMAT_ELF || file->size > LARGEST_STUB ||
	    file->containers.count)
		return NULL;
	TRY(window_view(&window, 0, file->size, &bytes));
	file->links.is_stub = reader_find_literal(bytes, 0, STUB_NOTICE) != NOT_FOUND ||
			      (library->role == ROLE_DRIVER && !file->links.needs.count &&
			       !compat_note_exists(&file->compat));
	return NULL;
}

/* A compiler also holds PTX that an older one wrote, so the newest release is its own. */
static struct error *find_release(struct file *file, const struct region *region)
{
	SCOPED(window_deinit) struct window window = { .source = file->source };
	const size_t lead = strlen(RELEASE_LEAD), overlap = lead + 8;
	struct reader bytes;

	for (uint64_t offset = region->offset; offset < region->end; offset += SEARCH_STEP) {
		TRY(window_view(&window, offset, MIN(SEARCH_STEP + overlap, region->end - offset),
				&bytes));
		for (size_t at = 0;
		     (at = reader_find_literal(bytes, at, RELEASE_LEAD)) < SEARCH_STEP; at++) {
			struct reader number = reader_slice(bytes, at + lead, 8);
			unsigned release = 0;

			version_skip(
				&(const char *){
					label_printf("%.*s", (int)number.size, number.data).text },
				&release);
			file->compiler_release = MAX(file->compiler_release, release);
		}
	}
	return NULL;
}

static void read_compiler_release(struct file *file, const struct host *host)
{
	if (!compiler_of(base_name(file->path)))
		return;
	vec_each(region, &host->regions)
		if (same_text(region->name, ".rodata") || same_text(region->name, ".rdata"))
			file_add_problem(file, find_release(file, region));
}

/* An ELF note of three words, its owner's name, and then JSON. */
static struct error *read_compat_note(struct file *file, struct span note)
{
	SCOPED(window_deinit) struct window window = { .source = file->source };
	AUTO(json_decref) json_t *root = NULL;
	struct reader bytes;

	if (!note.size)
		return NULL;
	TRY(window_view(&window, note.offset, MIN(note.size, LARGEST_NOTE), &bytes));

	uint64_t body_at = 12 + (((uint64_t)reader_u32(bytes, 0) + 3) & ~(uint64_t)3);
	TRY(json_read(reader_string(reader_slice(bytes, body_at, reader_u32(bytes, 4)), 0), 0, NULL,
		      &root));
	file->compat.cuda = version_parse(json_text(root, "CUDA version"));
	json_each(branch, json_object_get(root, "driver"))
		*vec_push(&file->compat.branches) = (unsigned)json_integer_value(branch);
	vec_freeze(&file->compat.branches, &file->arena);
	return NULL;
}

void links_read(struct file *file, const struct host *host)
{
	const struct linkage_info *linkage = &host->linkage;
	struct links *links = &file->links;

	if (!file->linked)
		return;
	links->soname = arena_string(&file->arena, linkage->soname);
	links->rpath = arena_string(&file->arena, linkage->rpath);
	links->runpath = arena_string(&file->arena, linkage->runpath);
	vec_each(need, &linkage->needed)
		*vec_push(&links->needs) = arena_string(&file->arena, *need);
	vec_freeze(&links->needs, &file->arena);
	/* A library may name an interpreter, to print its version when it is run. */
	links->is_program = linkage->is_program && !linkage->soname;
	links->binds_lazily = file->format == FORMAT_ELF && !linkage->binds_now;
	links->needs_executable_stack = linkage->needs_executable_stack;
	read_symbols(file, host);
	read_compiler_release(file, host);
	file_add_problem(file, error_at(read_compat_note(file, host->compat_note),
					"its note on forward compatibility"));
	file_add_problem(file, find_stub_notice(file));
}

static const struct {
	const char *word;
	enum marker entry, itself;
} entry_functions[] = {
	{ "cudart", MARKER_RUNTIME_ENTRY, MARKER_RUNTIME_ERRORS },
	{ "cublas", MARKER_CUBLAS_ENTRY, MARKER_CUBLAS_ITSELF },
	/* cuDNN has no such text, but a static one takes a static cuBLAS along. */
	{ "cudnn", MARKER_CUDNN_ENTRY, MARKER_CUBLAS_ITSELF },
};

static bool lists_library(const name_list *names, const struct nvidia_library *library)
{
	vec_each(name, names)
		if (library_name_parse(*name).library == library)
			return true;
	return false;
}

/* What is linked, whether shared or static, need not be opened. */
static bool has_already(const struct file *file, unsigned markers,
			const struct nvidia_library *library)
{
	for (size_t i = 0; i < COUNT_OF(entry_functions); i++)
		if (markers & entry_functions[i].itself &&
		    library_of_word(entry_functions[i].word) == library)
			return true;
	return library->role == ROLE_DRIVER || lists_library(&file->links.needs, library);
}

void links_note_opened(struct file *file, const struct strings_seen *seen)
{
	struct links *links = &file->links;

	/* The C runtime of Windows gives every file LoadLibrary(). NVIDIA's own libraries do
	 * without what they open. */
	if (!file->linked || !(links->imports_dlopen || file->format == FORMAT_PE) ||
	    file_library_name(file).library || file->compiler_release)
		return;
	links->opens_driver = seen->markers & MARKER_DRIVER_ENTRY;
	vec_each(name, &seen->libraries) {
		links->opens_driver |= same_text(library_name_parse(*name).stem.text, "cuda");
		if (!has_already(file, seen->markers, library_name_parse(*name).library))
			*vec_push(&links->opens) = *name;
	}
	for (size_t i = 0; i < COUNT_OF(entry_functions); i++) {
		const struct nvidia_library *library = library_of_word(entry_functions[i].word);

		if (seen->markers & entry_functions[i].entry &&
		    !has_already(file, seen->markers, library) &&
		    !lists_library(&links->opens, library))
			*vec_push(&links->opens) = arena_printf(
				&file->arena, file->format == FORMAT_PE ? "%s.dll" : "lib%s.so",
				entry_functions[i].word);
	}
	links->opens_math_libraries = seen->markers & MARKER_XLA_LOADER &&
				      !(seen->markers & MARKER_CUBLAS_ITSELF) &&
				      file->format == FORMAT_ELF;
	for (size_t i = 0; links->opens_math_libraries && i < MATH_LIBRARY_COUNT; i++)
		if (!has_already(file, seen->markers, library_of_word(math_libraries[i])) &&
		    !lists_library(&links->opens, library_of_word(math_libraries[i])))
			*vec_push(&links->opens) =
				arena_printf(&file->arena, "lib%s.so", math_libraries[i]);
	vec_sort(&links->opens, names_compare);
	vec_freeze(&links->opens, &file->arena);
}
