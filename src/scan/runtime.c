#include "scan/runtime.h"

#include "fatbin/sweep.h"

/* libcudart.so.12, libcudart-3f3c6934.so.11.0.221, cudart64_110.dll, cudart64_12-0123abcd.dll */
static bool runtime_from_name(const char *name, unsigned *ret_version)
{
	const char *at = name;
	unsigned number;

	*ret_version = 0;
	if (skip_prefix(&at, "libcudart") && (*at == '.' || *at == '-')) {
		at = strstr(at, ".so.");
		if (at && skip_prefix(&at, ".so."))
			version_skip(&at, ret_version);
		return true;
	}
	if (!skip_prefix(&at, "cudart64_") || !skip_number(&at, &number))
		return false;
	*ret_version = number < 40 ? VERSION(number, 0) : version_from_cubin(number);
	return true;
}

static bool names_library(const char *name, const char *library)
{
	skip_prefix(&name, "lib");
	return skip_prefix(&name, library);
}

/* Of the images that the runtime was linked with; with @major, of that major only. */
static unsigned newest_toolkit(const struct file *file, unsigned major)
{
	unsigned newest = 0;

	vec_each(container, &file->containers)
		each_image(image, container)
			if (container->origin != ORIGIN_EMBEDDED &&
			    (!major || version_major(image->toolkit) == major))
				newest = MAX(newest, image->toolkit);
	return newest;
}

static bool was_built_by_nvcc(const struct file *file)
{
	vec_each(container, &file->containers)
		if (container->origin != ORIGIN_EMBEDDED)
			return true;
	return false;
}

static unsigned version_from_markers(unsigned markers)
{
	if (markers & (MARKER_RUNTIME_13 | MARKER_HYBRID_RUNTIME))
		return VERSION(13, 0);
	return markers & MARKER_RUNTIME_12 ? VERSION(12, 0) : 0;
}

void runtime_identify(struct file *file, const struct linkage_info *linkage, unsigned markers,
		      bool swept)
{
	struct runtime *runtime = &file->runtime;

	vec_each(name, &linkage->needed) {
		unsigned version;

		file->links_nvrtc |= names_library(*name, "nvrtc");
		file->links_nvjitlink |= names_library(*name, "nvJitLink");
		if (runtime_from_name(*name, &version) && version >= runtime->version)
			*runtime =
				(struct runtime){ LINKAGE_SHARED, arena_string(&file->arena, *name),
						  version, !version };
	}
	if (runtime->linkage == LINKAGE_SHARED) {
		/* From 11.0 on, the name gives only the major. */
		if (!runtime->version || runtime->version >= VERSION(11, 0))
			runtime->version =
				MAX(runtime->version,
				    newest_toolkit(file, version_major(runtime->version)));
		return;
	}

	/* Bindings to the driver hold the same strings, so they count only beside nvcc's sections,
	 * or beside embedded code in one of NVIDIA's libraries. */
	bool has_strings = markers & MARKER_RUNTIME_ERRORS &&
			   (markers & MARKER_LIBCUDA || file->format == FORMAT_PE);
	if (!file->linked ||
	    !(was_built_by_nvcc(file) ||
	      (swept && file->containers.count && file_library_name(file).library)) ||
	    !(has_strings || markers & MARKER_HYBRID_RUNTIME || !swept))
		return;

	*runtime = (struct runtime){ LINKAGE_STATIC, NULL,
				     MAX(version_from_markers(markers), newest_toolkit(file, 0)),
				     true };
}
