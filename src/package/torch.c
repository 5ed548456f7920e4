#include "package/torch.h"

#include "input/lines.h"
#include "model/package_version.h"
#include "model/supplier.h"

/* It is not known, and is the only code of its package. */
#define DECLARED_CODE_SIZE 1
#define NCCL_MAJOR 2
#define FIRST_WITH_CUDNN_9 VERSION(2, 4)

bool torch_has_builds_of(const char *name)
{
	return names_are_alike(name, "torch") || names_are_alike(name, "torchvision") ||
	       names_are_alike(name, "torchaudio");
}

bool record_is_torch(const struct record *record)
{
	vec_each(file, &record->files)
		if (same_text(base_name((*file)->path), "libc10.so") ||
		    same_text(base_name((*file)->path), "c10.dll"))
			return true;
	return false;
}

struct label torch_build_of_index(const char *address)
{
	if (!address || !skip_prefix(&address, TORCH_INDEX) || strchr(address, ':') ||
	    strstr(address, ".html"))
		return (struct label){ 0 };
	return label_of(address, strlen(address) - ends_with(address, "/"));
}

unsigned torch_cuda_of_build(const char *build)
{
	unsigned number = 0;

	return skip_prefix(&build, "cu") && skip_number(&build, &number) && !*build ?
		       VERSION(number / 10, number % 10) :
		       0;
}

static bool is_without_cuda(const char *build)
{
	build = base_name(build);
	return starts_with(build, "cpu") || starts_with(build, "rocm") || starts_with(build, "xpu");
}

/* A companion has none of NVIDIA's wheels pinned, so the toolkit that built it tells. */
static unsigned cuda_of_record(const struct record *record, const struct platform *platform)
{
	const char *text = package_requires_library(
		record->package, &(struct library_name){ library_of_word("cudart") }, platform);
	unsigned cuda = package_version_minor_release(
			 specifiers_lower_bound(requirement_parse(text ? text : "").versions.text)
				 .text),
		 newest = 0;

	vec_each(file, &record->files)
		vec_each(container, &(*file)->containers)
			each_image(image, container)
				newest = MAX(newest,
					     file_library_name(*file).library ? 0 : image->toolkit);
	return newest && cuda ? cuda : newest;
}

bool torch_is_own_build(const struct record *plain, const char *build,
			const struct platform *platform)
{
	unsigned cuda = cuda_of_record(plain, platform);

	return cuda ? cuda == torch_cuda_of_build(build) : same_text(build, "cpu");
}

struct row {
	unsigned first, last;
	const char *build, *platform, *archs;
};

/* It takes the text apart. */
static bool next_row(char **rest, struct row *ret)
{
	char *line;

	while ((line = text_next_line(rest)) && !is_digit(*line))
		;
	if (!line)
		return false;
	const char *releases = strsep(&line, "\t");
	version_skip(&releases, &ret->first);
	ret->last = ret->first;
	if (skip_prefix(&releases, "-"))
		version_skip(&releases, &ret->last);
	ret->build = strsep(&line, "\t");
	ret->platform = strsep(&line, "\t");
	ret->archs = strsep(&line, "\t");
	return true;
}

static int compare_builds(const void *a, const void *b)
{
	return names_compare(b, a);
}

name_list torch_builds_on(const struct platform *platform, struct arena *arena)
{
	char *rest = arena_string(arena, built_in_torch_builds());
	name_list builds = { 0 };

	for (struct row row; next_row(&rest, &row);)
		if (same_text(row.platform, platform_name(platform).text) &&
		    name_index(builds.at, builds.count, row.build) < 0)
			*vec_push(&builds) = row.build;
	vec_sort(&builds, compare_builds);
	return builds;
}

/* A companion's is the torch that it asks for. */
static unsigned release_of_torch(const struct package *package)
{
	vec_each(claim, &package->claims)
		if (same_text(claim->requirement->name.text, "torch"))
			return package_version_minor_release(
				specifiers_lower_bound(claim->requirement->versions.text).text);
	return package_version_minor_release(package->version);
}

static struct label declared_archs(const struct record *plain, const char *build)
{
	AUTO(free) char *table = memory_string(built_in_torch_builds());
	unsigned release = release_of_torch(plain->package);
	char *rest = table;

	for (struct row row; next_row(&rest, &row);)
		if (release >= row.first && release <= row.last && same_text(row.build, build) &&
		    same_text(row.platform, plain->platform))
			return label_of(row.archs, SIZE_MAX);
	return (struct label){ 0 };
}

/* @archs: "7.5 12.0+PTX", or "sm_75 compute_120". */
static void add_code(struct file *file, const char *archs, unsigned cuda)
{
	AUTO(free) char *copy = memory_string(archs);
	VEC(struct image) images = { 0 };

	for (char *rest = copy, *word; (word = strsep(&rest, " ,"));) {
		const char *number = word + strcspn(word, "0123456789");
		struct arch arch = { 0 };

		if (!starts_with(word, "sm_") && !starts_with(word, "compute_") && !is_digit(*word))
			continue;
		if (is_digit(*word))
			arch.sm = (uint16_t)(10 * strtoul(word, NULL, 10) +
					     (unsigned)(strchr(word, '.') ?
								strchr(word, '.')[1] - '0' :
								0));
		else if (!arch_skip(&number, &arch))
			continue;
		if (*word != 'c')
			*vec_push(&images) =
				(struct image){ .kind = IMAGE_SASS, .arch = arch, .toolkit = cuda };
		if (*word == 'c' || strchr(word, '+'))
			*vec_push(&images) =
				(struct image){ .kind = IMAGE_PTX,
						.arch = arch,
						.toolkit = cuda,
						.ptx_isa =
							cuda ? release_at_most(cuda)->ptx_isa : 0 };
	}
	vec_freeze(&images, &file->arena);
	*vec_push(&file->containers) = (struct container){ .size = DECLARED_CODE_SIZE,
							   .origin = ORIGIN_REGISTERED,
							   .has_kernels = KERNELS_PRESENT,
							   .images = images.at,
							   .image_count = images.count };
}

static struct file *add_library(struct record *record, const char *name, bool is_windows,
				const char *machine)
{
	const char *holder = record->package->path;
	struct file *file = *vec_push(&record->files) = file_new("");

	file->path = arena_printf(&file->arena, "%s!torch/lib/%s", holder, name);
	file->place = (struct place){ strlen(holder), strlen(holder) + 1, REACH_PACKAGE };
	file->owner = record->package;
	file->format = is_windows ? FORMAT_PE : FORMAT_ELF;
	file->machine = machine;
	file->is_from_report = file->linked = true;
	file->links.soname = is_windows ? NULL : base_name(file->path);
	file->links.rpath = is_windows ? NULL : "$ORIGIN";
	return file;
}

/* The libraries that come with the build are there by name alone, for what else needs them. */
static struct file *add_cuda_part(struct record *record, unsigned cuda, bool is_windows,
				  const char *machine)
{
	static const char *const stems[] = { "cudart",	  "cublas",   "cublasLt", "cufft",
					     "curand",	  "cusolver", "cusparse", "nvrtc",
					     "nvJitLink", "cudnn",    "nccl" };
	struct file *part = add_library(record, is_windows ? "torch_cuda.dll" : "libtorch_cuda.so",
					is_windows, machine);

	*vec_push(&part->links.needs) =
		base_name(add_library(record, is_windows ? "c10_cuda.dll" : "libc10_cuda.so",
				      is_windows, machine)
				  ->path);
	for (size_t i = 0; cuda && i < COUNT_OF(stems); i++) {
		const struct nvidia_library *library =
			library_name_parse(label_printf("lib%s.so", stems[i]).text).library;

		unsigned major = library_major_under(library, version_major(cuda));

		if (!library->sonames[1])
			major = same_text(stems[i], "nccl") ? NCCL_MAJOR :
				package_version_minor_release(record->version) >=
						FIRST_WITH_CUDNN_9 ?
							      9 :
							      8;
		if (major)
			*vec_push(&part->links.needs) = base_name(
				add_library(record,
					    library_file_name(stems[i], major, is_windows).text,
					    is_windows, machine)
					->path);
	}
	vec_freeze(&part->links.needs, &part->arena);
	if (cuda)
		part->runtime = (struct runtime){ .linkage = LINKAGE_SHARED,
						  .library = part->links.needs.at[1],
						  .version = cuda };
	return part;
}

static bool is_of_cuda(const char *name)
{
	return library_name_parse(name).library || strstr(name, "torch_cuda") ||
	       strstr(name, "c10_cuda") || strstr(name, "_nvrtc") || strstr(name, "_nvshmem");
}

static void strip_file(struct file *file)
{
	struct links *links = &file->links;
	size_t kept = 0;

	vec_each(need, &links->needs)
		if (!is_of_cuda(*need))
			links->needs.at[kept++] = *need;
	links->needs.count = kept;
	kept = 0;
	vec_each(import, &links->imports)
		if (!import->library &&
		    family_of_symbol(reader_of(import->symbol, strlen(import->symbol))) ==
			    family_of_torch)
			links->imports.at[kept++] = *import;
	links->imports.count = kept;
	links->version_needs.count = links->opens.count = file->containers.count = 0;
	file->runtime = (struct runtime){ 0 };
	file->links_nvrtc = file->links_nvjitlink = false;
}

/* Gives the extension that had the most device code, or else the first; NULL if it has none. */
static struct file *strip_cuda(struct record *record)
{
	struct package *package = record->package;
	struct file *main = NULL;
	uint64_t most = 0;
	size_t kept = 0;

	vec_each(item, &record->files) {
		struct file *file = *item;

		if (is_of_cuda(base_name(file->path))) {
			file_free(file);
			continue;
		}
		if (file_needs_torch(file) && (!main || file_device_code_size(file) > most)) {
			main = file;
			most = file_device_code_size(file);
		}
		strip_file(record->files.at[kept++] = file);
	}
	record->files.count = kept;
	kept = 0;
	vec_each(claim, &package->claims)
		if (!starts_with(claim->requirement->name.text, "nvidia-") &&
		    !starts_with(claim->requirement->name.text, "cuda-") &&
		    (record->uses_gpu || !same_text(claim->requirement->name.text, "triton")))
			package->claims.at[kept++] = *claim;
	package->claims.count = kept;
	return main;
}

const struct record *torch_declared(const struct catalog *catalog, const struct record *plain,
				    const char *build, const char *archs)
{
	struct label version = label_printf("%.40s+%.40s", plain->version, base_name(build)),
		     declared = declared_archs(plain, build);
	unsigned cuda = torch_cuda_of_build(build);

	if (!(declared.text[0] || (archs && cuda) || is_without_cuda(build)) || !plain->files.count)
		return NULL;
	for (const struct record *known = plain->next_declared; known && !archs;
	     known = known->next_declared)
		if (same_text(known->version, version.text))
			return known;
	struct record *record = catalog_new_record(catalog, plain->line);
	if (!succeeded(record_load(record)))
		return NULL;
	record->name = plain->name;
	record->version = record->package->version =
		arena_string(&record->package->arena, version.text);
	record->plain = plain;
	record->uses_gpu = cuda;
	record->hashes.count = 0;
	record->package->is_declared = true;
	struct file *main = strip_cuda(record);
	if (cuda && record_is_torch(record))
		main = add_cuda_part(record, cuda, plain->files.at[0]->format == FORMAT_PE,
				     plain->files.at[0]->machine);
	if (cuda && main)
		add_code(main, archs ? archs : declared.text, cuda);
	if (!archs) {
		record->next_declared = plain->next_declared;
		((struct record *)plain)->next_declared = record;
	}
	return record;
}

const struct record *torch_of_archs(const struct catalog *catalog, const char *archs,
				    const struct platform *platform)
{
	struct record *record = catalog_new_record(catalog, reader_of("", 0));

	record->package = package_new("torch");
	record->name = record->package->name = "torch";
	record->package->format = PACKAGE_WHEEL;
	record->package->is_unread = true;
	add_code(add_cuda_part(record, 0, platform->is_windows, platform->machine), archs, 0);
	return record;
}
