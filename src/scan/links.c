#include "scan/links.h"

#include "base/json.h"
#include "cuda/driver_function.h"
#include "cuda/library.h"

#define RELEASE_LEAD "Cuda compilation tools, release "
#define SEARCH_STEP (256 * KIB)
#define LARGEST_NOTE (64 * KIB)

struct sieve {
	struct file *file;
	const char *libcuda, *nccl; /* the needs of those names, or NULL */
	bool needs_nvidia, uses_torch, is_nvidia;
};

static const char *need_named(const struct links *links, const char *name)
{
	vec_each(need, &links->needs)
		if (same_text(*need, name))
			return *need;
	return NULL;
}

/* The need that should supply an import; NULL if no rule checks it. */
static const char *supplier_of(const struct sieve *sieve, const struct symbol *symbol)
{
	struct reader name = symbol->name;

	/* NCCL's and the driver's functions have no versions. */
	if (reader_has_literal(name, 0, "nccl") && sieve->nccl)
		return sieve->nccl;
	if (symbol->library)
		return library_name_parse(symbol->library).library ?
			       need_named(&sieve->file->links, symbol->library) :
			       NULL;
	if (sieve->libcuda && reader_has_literal(name, 0, "cu") &&
	    driver_function_since(label_printf("%.*s", (int)name.size, name.data).text))
		return sieve->libcuda;
	return NULL;
}

static void take_symbol(void *context, const struct symbol *symbol)
{
	struct sieve *sieve = context;
	struct links *links = &sieve->file->links;
	struct reader name = symbol->name;
	bool is_torchs = sieve->uses_torch && symbol_is_torchs((const char *)name.data, name.size);

	if (symbol->is_defined) {
		links->is_python_module |= reader_has_literal(name, 0, "PyInit_");
		if (is_torchs || sieve->is_nvidia)
			*vec_push(&links->exports) = hash_of(name.data, name.size);
		return;
	}

	const char *supplier = is_torchs ? NULL : supplier_of(sieve, symbol);
	if (is_torchs || supplier)
		*vec_push(&links->imports) =
			(struct import){ reader_copy(name, &sieve->file->arena), supplier };
}

static struct sieve sieve_for(struct file *file, const struct nvidia_library *own)
{
	struct sieve sieve = { file, .is_nvidia = own && own->role != ROLE_DRIVER,
			       .uses_torch = library_is_torch(base_name(file->path)) };

	vec_each(need, &file->links.needs) {
		struct library_name name = library_name_parse(*need);

		sieve.needs_nvidia |= name.library != NULL;
		sieve.uses_torch |= library_is_torch(*need);
		if (library_is_libcuda(*need))
			sieve.libcuda = *need;
		if (name.library && same_text(name.stem.text, "nccl"))
			sieve.nccl = *need;
	}
	return sieve;
}

static void read_symbols(struct file *file, const struct host *host,
			 const struct nvidia_library *own)
{
	struct sieve sieve = sieve_for(file, own);
	/* Any other name shows a module by itself. */
	bool may_be_module = file->containers.count && starts_with(base_name(file->path), "lib");
	bool wants_exports = sieve.is_nvidia || sieve.uses_torch || may_be_module;

	if ((own && own->role == ROLE_DRIVER) || !host->dynamic.symbols.size ||
	    !(wants_exports || sieve.needs_nvidia))
		return;

	bool failed = file_add_problem(
		file, host_visit_symbols(file->source, host, wants_exports, take_symbol, &sieve));
	vec_freeze(&file->links.imports, &file->arena);
	links_freeze_exports(&file->links, &file->arena);
	file->links.exports_known = wants_exports && !failed;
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
	read_symbols(file, host, file_library_name(file).library);
	read_compiler_release(file, host);
	file_add_problem(file, error_at(read_compat_note(file, host->compat_note),
					"its note on forward compatibility"));
}
