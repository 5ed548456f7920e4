/*
 * What a scan finds, as plain data: files, their containers and images, and what could not be read.
 * A file owns everything that it points to. The name tables give each enum's spelling in reports,
 * which is part of the interface.
 */
#pragma once

#include "base/source.h"
#include "cuda/arch.h"
#include "cuda/library.h"
#include "model/links.h"
#include "model/measurements.h"

#define MAX_IMAGES_PER_FILE 250000 /* containers count too */
#define MAX_PROBLEMS_PER_FILE 100

enum image_kind {
	IMAGE_SASS,
	IMAGE_PTX,
	IMAGE_LTO,
	IMAGE_RELOCATABLE_PTX,
	IMAGE_TILE_IR,
	IMAGE_UNKNOWN,
	IMAGE_KIND_COUNT
};

enum codec { CODEC_NONE, CODEC_LZ4, CODEC_ZSTD, CODEC_UNKNOWN, CODEC_COUNT };

/* Where an image's bytes are. Only the members of a group have a `skip`. */
struct payload_place {
	uint64_t offset; /* in the file */
	uint64_t packed_size;
	uint64_t frame_size; /* what the packed bytes unpack to */
	uint64_t skip; /* where in that the image starts */
};

struct image {
	enum image_kind kind;
	enum codec codec;
	struct arch arch;
	unsigned raw_kind; /* as the entry header has it */
	unsigned ptx_isa;
	unsigned toolkit;
	unsigned elf_sm; /* what the cubin itself says, if it was read */
	struct arch ptx_target; /* the PTX's own .target, if it was read and is not `arch` */
	uint8_t elf_abi;
	bool is_specific; /* the cubin is for its very GPU alone, though `arch` has no suffix */
	bool opened; /* the start of its payload has been read */
	bool must_open; /* a target picks it, or its payload starts wrongly */
	bool starts_wrongly;
	bool current_abi; /* the entry header shows a cubin of toolkit 13 or later */
	bool toolkit_inferred;
	bool debug;
	bool grouped;
	bool obfuscated;
	bool damaged;
	uint32_t header_size;
	uint64_t stored_size;
	uint64_t unpacked_size;
	const char *options;
	const char *identifier;
	struct payload_place place;
	const struct sized_kernel *sized_kernels; /* NULL unless the file's `scratch` has them */
};

enum origin {
	ORIGIN_REGISTERED,
	ORIGIN_RELOCATABLE,
	ORIGIN_LINK_STUB,
	ORIGIN_EMBEDDED,
	ORIGIN_STANDALONE,
	ORIGIN_COUNT
};

enum has_kernels { KERNELS_UNKNOWN, KERNELS_NONE, KERNELS_PRESENT };

/* Of a container whose SASS stops at one generation, in a file that serves later ones. */
enum intent {
	INTENT_NOT_ASKED, /* it is no such container, or its report is older than this fact */
	INTENT_NOT_SHOWN,
	INTENT_NAMED, /* a source file or kernel with the same architectures is named for them */
	INTENT_TWIN, /* another container has the same kernels, for the next generation */
	INTENT_COUNT
};

/* Kernel names as the linker sees them, sorted. */
struct kernel_list {
	const char **symbols;
	size_t count;
};

struct container {
	const char *section; /* NULL outside any section */
	const char *member; /* of a static archive */
	const char *source; /* the file that it was compiled from */
	uint64_t offset;
	uint64_t size;
	enum origin origin;
	enum has_kernels has_kernels;
	enum intent intent;
	/*
	 * Joins a device link to its relocatable inputs; 0 for none. Links that share a number
	 * share those inputs between them in a way that the file does not tell.
	 */
	unsigned device_link;
	uint32_t repeats; /* in a record, how many more like it it stands for; `size` is that of
			     them all */
	bool bare; /* one image with no fatbin header */
	bool managed; /* has managed variables, so it loads at start-up (rule 25) */
	bool damaged; /* images may be missing */
	bool unmatched; /* the user asks only about other containers */
	struct image *images;
	size_t image_count;
	struct kernel_list *kernels; /* NULL until they are asked for */
	struct kernel_list *some_kernels; /* the same, of one image only, which costs far less */
};

enum file_format {
	FORMAT_OTHER,
	FORMAT_ELF,
	FORMAT_PE,
	FORMAT_STATIC_ARCHIVE,
	FORMAT_FATBIN,
	FORMAT_CUBIN,
	FORMAT_PTX,
	FORMAT_COUNT
};

/* How the scan came to a file. */
enum reach {
	REACH_NAMED,
	REACH_DIRECTORY,
	REACH_PACKAGE,
	REACH_LOADED, /* a dependency, or mapped by a process */
	REACH_COUNT
};

/* Where a path comes from. */
struct place {
	size_t root_size; /* how much of the path the user gave */
	size_t archive_size; /* how much of it leads into its innermost archive, with the '!'; or 0
			      */
	enum reach reach;
	unsigned argument; /* which of the user's paths it came from, counting from 0 */
	unsigned layer; /* of a container image, counting from 1; 0 elsewhere */
	bool is_supplier; /* it lies outside what was given, and was read because the loader finds
			     it */
};

/* Paths mean the same within one space: 0 is this machine's, and each saved report has its own. */
static inline unsigned place_space(unsigned argument, bool is_from_report)
{
	return is_from_report ? argument + 1 : 0;
}

enum linkage { LINKAGE_NONE, LINKAGE_SHARED, LINKAGE_STATIC, LINKAGE_COUNT };

/* The CUDA runtime that registers the file's containers (rule 23). */
struct runtime {
	enum linkage linkage;
	const char *library;
	unsigned version; /* a lower bound, whose minor is a guess from 11.0 on */
	bool inferred; /* the major is a guess too */
};

struct problem {
	enum error_kind kind;
	const char *message;
};

struct file {
	const char *path;
	struct place place;
	name_list aliases; /* its other paths in the same environment */
	const char *link_target; /* where it really is, if a link led out of the folder that was
				    given */
	enum file_format format;
	const char *machine; /* the host's: "x86-64" */
	uint64_t size;
	bool linked; /* an executable or shared library, as opposed to an object */
	bool is_unsearched; /* for embedded code, which could not change its answer */
	bool device_link_missing;
	bool links_nvrtc;
	bool links_nvjitlink;
	struct runtime runtime;
	VEC(struct container) containers;
	VEC(struct problem) problems;
	size_t record_count; /* containers and images, towards MAX_IMAGES_PER_FILE */
	struct links links;
	unsigned compiler_release; /* of NVRTC, nvJitLink or ptxas */
	struct compat_note compat;
	struct measurements measured;
	const char *text; /* of a text file that was named, which may be pins */
	/* These are set once the inventory is complete. */
	bool takes_no_room; /* it is a hard link to an earlier file, or in a layer that images share
			     */
	const struct rootfs *rootfs;
	const struct package *owner;
	const struct package
		*overwritten_owner; /* another whose record lists other bytes at this path */
	const char *digest; /* "sha256=BASE64", only if it took that to tell between them */
	bool owner_is_in_doubt; /* between those two */
	bool is_from_report;
	struct source *source; /* only while its bytes are at hand */
	struct arena scratch; /* likewise */
	struct file *original; /* of a copy, which shares all but its path and place with that */
	unsigned copies;
	struct arena arena;
};

extern const char *const image_kind_names[IMAGE_KIND_COUNT];
extern const char *const codec_names[CODEC_COUNT];
extern const char *const origin_names[ORIGIN_COUNT];
extern const char *const intent_names[INTENT_COUNT];
extern const char *const file_format_names[FORMAT_COUNT];
extern const char *const reach_names[REACH_COUNT];
extern const char *const linkage_names[LINKAGE_COUNT];

#define each_image(item, container)                    \
	for (struct image *item = (container)->images; \
	     item && item < (container)->images + (container)->image_count; item++)

/* "sm_90a", "compute_80", "lto_75"; "kind_0x20" for an unknown kind. */
struct label image_label(const struct image *image);
bool container_has(const struct container *container, enum image_kind kind);
/* The source file that it was compiled from, or else its object's name; NULL if neither is known.
 */
const char *container_source(const struct container *container);
/* All its kernels or else some, as far as they were read; NULL if none were. */
const struct kernel_list *container_kernel_names(const struct container *container);
/* "a.o: .nv_fatbin at 0x1a40", the offset being the file's. The caller frees it. */
char *container_place(const struct container *container);

struct file *file_new(const char *path);
/* The same file under another path. The two may be freed in any order, on one thread. */
struct file *file_copy(struct file *file, const char *path);
/* Lets go of `source` and `scratch`. */
void file_release_bytes(struct file *file);
void file_free(struct file *file);
DEFINE_AUTO(file_free)

/* Records and frees @error; NULL is no problem. Tells whether there was one. */
bool file_add_problem(struct file *file, struct error *error);
/* Whether a scan has run into MAX_IMAGES_PER_FILE. */
bool file_is_full(const struct file *file);
bool file_is_loose_image(const struct file *file);
static inline unsigned file_space(const struct file *file)
{
	return place_space(file->place.argument, file->is_from_report);
}

/* What its name, or else its SONAME, says. */
struct library_name file_library_name(const struct file *file);
bool file_needs_torch(const struct file *file);
/* Whether its links are judged: it has device code, or needs or opens NVIDIA's libraries or
 * libtorch. */
bool file_is_judged(const struct file *file);
/* The newest driver function that it imports, and the CUDA version that brought it; else NULL. */
const char *file_driver_function(const struct file *file, unsigned *ret_cuda);
/* The largest buffer that unpacking one of its images takes. */
uint64_t file_largest_image(const struct file *file);
/* Leaves only what a report holds that has these kinds of fact. */
void file_keep_facts(struct file *file, unsigned facts);
/* Whether it was only come across, and no verdict could say anything of it. */
bool file_is_plain(const struct file *file);
/* For a file that came from a saved report, when its bytes are needed. */
MUST_CHECK struct error *error_no_source(void);
/* Whether any container other than an embedded one has kernels. */
bool file_registers_kernels(const struct file *file);
uint64_t file_device_code_size(const struct file *file);
/* The path below the directory or package that the user gave; the base name of a named file. */
const char *file_inner_path(const struct file *file);
