/*
 * What a scan finds, as plain data: files, their containers and images, and what could not be read.
 * A file owns everything that it points to. The name tables give each enum's spelling in reports,
 * which is part of the interface.
 */
#pragma once

#include "base/source.h"
#include "cuda/arch.h"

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
	uint8_t elf_abi;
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
};

enum origin {
	ORIGIN_REGISTERED,
	ORIGIN_RELOCATABLE,
	ORIGIN_LINK_STUB,
	ORIGIN_EMBEDDED,
	ORIGIN_STANDALONE,
	ORIGIN_COUNT
};

enum answer { ANSWER_UNKNOWN, ANSWER_NO, ANSWER_YES };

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
	enum answer has_kernels;
	/*
	 * Joins a device link to its relocatable inputs; 0 for none. Links that share a number
	 * share those inputs between them in a way that the file does not tell.
	 */
	unsigned device_link;
	bool bare; /* one image with no fatbin header */
	bool managed; /* has managed variables, so it loads at start-up (rule 25) */
	bool damaged; /* images may be missing */
	struct image *images;
	size_t image_count;
	struct kernel_list *kernels; /* NULL until they are asked for */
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
	size_t root_size; /* how much of the path the user gave */
	enum reach reach;
	enum file_format format;
	const char *machine; /* the host's: "x86-64" */
	uint64_t size;
	bool linked; /* an executable or shared library, as opposed to an object */
	bool device_link_missing;
	bool links_nvrtc;
	bool links_nvjitlink;
	struct runtime runtime;
	VEC(struct container) containers;
	VEC(struct problem) problems;
	size_t record_count; /* containers and images, towards MAX_IMAGES_PER_FILE */
	struct source *source; /* NULL for a file from a saved report */
	struct arena arena;
};

extern const char *const image_kind_names[IMAGE_KIND_COUNT];
extern const char *const codec_names[CODEC_COUNT];
extern const char *const origin_names[ORIGIN_COUNT];
extern const char *const file_format_names[FORMAT_COUNT];
extern const char *const reach_names[REACH_COUNT];
extern const char *const linkage_names[LINKAGE_COUNT];

#define each_image(item, container)                    \
	for (struct image *item = (container)->images; \
	     item && item < (container)->images + (container)->image_count; item++)

/* "sm_90a", "compute_80", "lto_75"; "kind_0x20" for an unknown kind. */
struct label image_label(const struct image *image);
bool container_has(const struct container *container, enum image_kind kind);
/* "a.o: .nv_fatbin at 0x1a40", the offset being the file's. The caller frees it. */
char *container_place(const struct container *container);

struct file *file_new(const char *path);
void file_free(struct file *file);
DEFINE_AUTO(file_free)

/* Records and frees @error; NULL is no problem. Tells whether there was one. */
bool file_add_problem(struct file *file, struct error *error);
/* Whether a scan has run into MAX_IMAGES_PER_FILE. */
bool file_is_full(const struct file *file);
bool file_is_loose_image(const struct file *file);
/* Whether it was only come across, and there is nothing to say of it. */
bool file_is_plain(const struct file *file);
/* For a file that came from a saved report, when its bytes are needed. */
MUST_CHECK struct error *error_no_source(void);
/* Whether any container other than an embedded one has kernels. */
bool file_registers_kernels(const struct file *file);
uint64_t file_device_code_size(const struct file *file);
/* The path below the directory or package that the user gave; the base name of a named file. */
const char *file_inner_path(const struct file *file);
