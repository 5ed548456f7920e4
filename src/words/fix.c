/* Fixes in words. Whoever installed a package needs another package or driver; only a builder is
 * told flags. */
#include <assert.h>
#include <string.h>

#include "cuda/jetpack.h"
#include "model/supplier.h"
#include "words/explanation.h"

struct fixing {
	const struct naming *naming;
	const struct stack_file *file; /* may be NULL */
	const struct target *target; /* may be NULL */
	struct text *text;
};

static void add_driver(const struct fixing *fixing, const struct fix *fix)
{
	struct label first = words_branch(fix->first), last = words_branch(fix->last);

	if (jetson_usual_cuda(fixing->target->sm) && jetpack_for_cuda(fix->first))
		text_printf(fixing->text, "use JetPack %s (CUDA %s) or newer",
			    version_label(jetpack_for_cuda(fix->first)).text,
			    version_label(fix->first).text);
	else if (jetson_usual_cuda(fixing->target->sm))
		text_printf(fixing->text, "use a JetPack with CUDA %s or newer",
			    version_label(fix->first).text);
	else if (fix->first == fixing->target->driver.cuda && !fix->last)
		text_printf(fixing->text, "use the last release of driver %s, or a newer driver",
			    first.text);
	else if (!fix->last)
		text_printf(fixing->text, "use driver %s or newer", first.text);
	else if (same_text(first.text, last.text))
		text_printf(fixing->text, "use driver %s", first.text);
	else
		text_printf(fixing->text, "use driver %s to %s", first.text, last.text);
}

/* "CUDA 12.8 or newer", "CUDA 12" */
static struct label toolkits_of(const struct fix *fix)
{
	bool is_whole_major =
		fix->last &&
		release_at_most(VERSION(version_major(fix->last), 99))->cuda == fix->last &&
		fix->last >= CUDA_MINOR_COMPATIBILITY;

	if (!fix->last)
		return label_printf("CUDA %s or newer", version_label(fix->first).text);
	if (is_whole_major && fix->first <= VERSION(version_major(fix->last), 0))
		return label_printf("CUDA %u", version_major(fix->last));
	return label_printf("CUDA %s", words_toolkits(fix->first, fix->last).text);
}

/* What the reader would install another build of. */
static struct phrase what_to_replace(const struct fixing *fixing)
{
	const struct stack_file *file = fixing->file;

	if (file->file->owner && file->file->owner->name)
		return words_head(file->file->owner->name, 60);
	return file->library ? phrase_printf("%s", file->library->title) :
			       name_of_file(fixing->naming, file->file);
}

void add_how_to_build(struct text *text, const arch_entries *entries, enum dialect dialect)
{
	static const char *const variables[DIALECT_COUNT] = {
		[DIALECT_CMAKE] = "CMAKE_CUDA_ARCHITECTURES",
		[DIALECT_TORCH] = "TORCH_CUDA_ARCH_LIST",
		[DIALECT_ARCH_LIST] = "TORCH_CUDA_ARCH_LIST",
		[DIALECT_EASYBUILD] = "cuda_compute_capabilities",
		[DIALECT_SPACK] = "the spec",
		[DIALECT_CUPY] = "CUPY_NVCC_GENERATE_CODE",
	};
	SCOPED(text_deinit) struct text spelled = { 0 };

	if (variables[dialect])
		arch_entries_spell(entries, dialect == DIALECT_ARCH_LIST ? DIALECT_TORCH : dialect,
				   &spelled);
	if (spelled.size) {
		text_printf(text, "build it with %s in %s", spelled.data, variables[dialect]);
		return;
	}
	text_printf(text, "build it with");
	vec_each(entry, entries) {
		const char *const prefixes[] = { entry->sass ? "sm_" : NULL,
						 entry->ptx ? "compute_" : NULL,
						 entry->lto ? "lto_" : NULL };

		for (size_t i = 0; i < COUNT_OF(prefixes); i++)
			if (prefixes[i])
				text_printf(text, " -gencode arch=%s,code=%s",
					    arch_label("compute_", entry->arch).text,
					    arch_label(prefixes[i], entry->arch).text);
	}
}

static void add_build_for_gpu(const struct fixing *fixing, const struct fix *fix)
{
	assert(fixing->file);

	unsigned toolkit = fixing->file->profile.newest_toolkit;
	bool toolkit_will_do = toolkit >= fix->first && (!fix->last || toolkit <= fix->last);
	struct arch_entry entry = { fix->arch, .sass = true };

	if (fix->is_for_builder)
		add_how_to_build(fixing->text, &(arch_entries){ &entry, 1 },
				 fixing->naming->dialect);
	else if (fixing->file->library && fixing->file->file->owner &&
		 !supplier_is_nvidias(fixing->file->file->owner->name))
		text_printf(fixing->text,
			    "install a release of %s whose %s has compute capability %s",
			    what_to_replace(fixing).text, fixing->file->library->title,
			    cc_label(fix->arch.sm).text);
	else if (fix->has_no_release && !fix->obstacle &&
		 (library_is_torch(base_name(fixing->file->file->path)) ||
		  file_needs_torch(fixing->file->file)))
		text_printf(fixing->text, "build %s from source with TORCH_CUDA_ARCH_LIST=%s",
			    what_to_replace(fixing).text, cc_label(fix->arch.sm).text);
	else if (fix->has_no_release && !fix->obstacle)
		text_printf(fixing->text, "build %s from source with nvcc -arch=%s",
			    what_to_replace(fixing).text, arch_label("sm_", fix->arch).text);
	else
		text_printf(fixing->text, "install a build of %s for compute capability %s",
			    what_to_replace(fixing).text, cc_label(fix->arch.sm).text);
	if (toolkit && !toolkit_will_do && fix->first)
		text_printf(fixing->text, " (%s)", toolkits_of(fix).text);
}

/* A builder is told what to change; anyone else, which build to look for. Each is followed by its
 * object, if it has one. */
static void add_build(const struct fixing *fixing, const struct fix *fix)
{
	static const char *const words[FIX_KIND_COUNT][2] = {
		[FIX_BUILD_FOR_DRIVER] = { "build it with ", "for " },
		[FIX_BUILD_FOR_CPU] = { "build it for Linux on ", "for Linux on " },
		[FIX_BUILD_FOR_TORCH] = { "build it again, against ", "for " },
		[FIX_BUILD_FOR_LIBRARY] = { "build it with ", "for " },
		[FIX_BUILD_WITHOUT_EXECUTABLE_STACK] = { "link it with -Wl,-z,noexecstack",
							 "that asks for no executable stack" },
		[FIX_BUILD_WITHOUT_NVCC] = { "compile it as plain C++, since it has no kernels",
					     "that holds no such code" },
		[FIX_BUILD_WITHOUT_ZSTD] = { "build it with --compress-mode=speed, which uses LZ4",
					     "for older drivers" },
		[FIX_BUILD_WITHOUT_CONCAT] = { "build it without --concat", "for older drivers" },
		[FIX_BUILD_WITH_DEVICE_LINK] = { "link it with nvcc, or set CUDA_RESOLVE_DEVICE_SYMBOLS in CMake",
						 "that was device-linked" },
		[FIX_REPACK] = { "pack the cubin under its own architecture",
				 "whose code is marked rightly" },
	};
	assert(fixing->file);
	bool toolkit_too = fix->kind == FIX_BUILD_WITHOUT_ZSTD && fix->last &&
			   fixing->file->profile.newest_toolkit > fix->last;
	enum fix_kind kind = toolkit_too ? FIX_BUILD_FOR_DRIVER : fix->kind;
	struct label object = label_printf("%s", fix->subject ? fix->subject : "");

	if (kind == FIX_BUILD_FOR_DRIVER)
		object = toolkits_of(fix);
	else if (kind == FIX_BUILD_FOR_TORCH)
		object = fix->subject ? label_printf("torch %.40s", fix->subject) :
					label_printf("this torch");
	if (fix->is_for_builder)
		text_printf(fixing->text, "%s%s%s", words[kind][0], object.text,
			    toolkit_too ? ", and without zstd" : "");
	else
		text_printf(fixing->text, "install a build of %s %s%s",
			    what_to_replace(fixing).text, words[kind][1], object.text);
}

static void add_releases(const struct fixing *fixing, const struct fix *fix)
{
	SCOPED(arena_deinit) struct arena arena = { 0 };
	SCOPED(vec_deinit) name_list names = { 0 };

	vec_each(release, &fix->releases)
		*vec_push(&names) = arena_string(&arena, name_of_package(*release).text);
	text_printf(fixing->text, "install ");
	add_names(fixing->text, &(struct naming){ .most_named = MOST_NAMED }, &names, names.count,
		  "package");
	if (fix->dropped)
		text_printf(fixing->text, " in place of %s", fix->dropped);
	if (fix->added_folders)
		text_printf(fixing->text, ", and extend LD_LIBRARY_PATH");
	if (fix->removed_folder)
		text_printf(fixing->text, ", and take %s off LD_LIBRARY_PATH", fix->removed_folder);
}

static void add_fix(const struct fixing *fixing, const struct fix *fix)
{
	struct text *text = fixing->text;

	switch (fix->kind) {
	case FIX_DRIVER:
		add_driver(fixing, fix);
		break;
	case FIX_BUILD_FOR_GPU:
		add_build_for_gpu(fixing, fix);
		break;
	case FIX_COMPILER:
		text_printf(text, "install a release whose compiler, %s, is from %s", fix->subject,
			    toolkits_of(fix).text);
		break;
	case FIX_RELEASES:
		add_releases(fixing, fix);
		break;
	case FIX_MAKERS_BUILD:
		text_printf(text, "install PyTorch's own build for CUDA %s",
			    version_label(fix->first).text);
		break;
	case FIX_INSTALL:
		text_printf(text, "install %s", fix->subject);
		if (fix->dropped)
			text_printf(text, " in place of %s", fix->dropped);
		break;
	case FIX_REINSTALL:
		if (fix->dropped)
			text_printf(text, "uninstall %s, and ", fix->dropped);
		if (fix->subject)
			text_printf(text, "install %s again", fix->subject);
		else
			text_printf(text, "uninstall both, and then install the one that you need");
		break;
	case FIX_ADD_TO_PATH:
		text_printf(text, "put %s on %s",
			    fix->command ?
				    (strchr(fix->subject, ':') ? "their folders" : "its folder") :
				    fix->subject,
			    fixing->file && fixing->file->file->format == FORMAT_PE ?
				    "PATH" :
				    "LD_LIBRARY_PATH");
		break;
	case FIX_BUILD_WITH_CUDA:
		text_printf(text, "install a build of %s for CUDA",
			    fix->subject ? fix->subject : "it");
		break;
	case FIX_IMPORT_FIRST:
		text_printf(text, "import %s first", fix->subject);
		break;
	case FIX_UNSET:
		text_printf(text, "unset %s", fix->subject);
		break;
	case FIX_SET:
		text_printf(text, "start it with %s", fix->subject);
		break;
	case FIX_LEAVE_OFF_PATH:
		text_printf(text, "take %s off %s", fix->subject,
			    fixing->file ? "LD_LIBRARY_PATH" :
					   "the library path (LD_LIBRARY_PATH or ld.so.conf)");
		break;
	case FIX_MACHINE:
		text_printf(text, "%s", fix->subject);
		break;
	case FIX_NVIDIA_RUNTIME:
		text_printf(
			text,
			"run it with the nvidia runtime of NVIDIA Container Toolkit 1.17.5 or newer");
		break;
	default:
		add_build(fixing, fix);
	}
}

void explanation_set_fixes(struct explanation *explanation, const struct naming *naming,
			   const fix_list *fixes, const struct stack_file *file,
			   const struct target *target)
{
	SCOPED(text_deinit) struct text text = { 0 };
	const struct fixing fixing = { naming, file, target, &text };

	vec_each(fix, fixes) {
		if (text.size)
			text_printf(&text, ", or ");
		add_fix(&fixing, fix);
		if (!explanation->command) {
			explanation->command = fix->command;
			explanation->command_is_tried = fix->is_tried;
		} else if (fix->kind == FIX_MAKERS_BUILD) {
			explanation->untried_command = fix->command;
		}
	}
	const struct fix *last = fixes->count ? &fixes->at[fixes->count - 1] : NULL;

	if (last && last->has_no_release && last->obstacle)
		text_printf(&text, ". The other releases are not known to go with %s",
			    name_of_package(last->obstacle).text);
	else if (last && last->has_no_release)
		text_printf(&text, ". No release in fatscan's catalog will do");
	explanation->fix = arena_string(&explanation->arena, text.data);
}

struct phrase words_fix(const struct naming *naming, const struct fix *fix,
			const struct stack_file *file, const struct target *target)
{
	SCOPED(text_deinit) struct text text = { 0 };

	add_fix(&(struct fixing){ naming, file, target, &text }, fix);
	return phrase_printf("%s", text_string(&text));
}
