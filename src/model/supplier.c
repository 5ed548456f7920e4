#include "model/supplier.h"

/* "nvidia-cublas" or "nvidia-cublas-cu12". @ret_major is 0 for the first. */
static bool is_wheel_of(const struct nvidia_library *library, const char *name, unsigned *ret_major)
{
	struct label plain = requirement_parse(name).name;
	const char *at = plain.text;

	*ret_major = 0;
	if (!library->wheel || !skip_prefix(&at, "nvidia-") || !skip_prefix(&at, library->wheel))
		return false;
	return !*at || (skip_prefix(&at, "-cu") && skip_number(&at, ret_major) && !*at);
}

/* Before CUDA 12, one conda package held all that the toolkit has. */
static bool is_conda_package_of(const struct nvidia_library *library, const char *name)
{
	return names_are_alike(name, library->conda) ||
	       (names_are_alike(name, "cudatoolkit") && library->sonames[0]);
}

bool supplier_is_named(const struct nvidia_library *library, const char *package_name)
{
	unsigned major;

	return package_name && (is_wheel_of(library, package_name, &major) ||
				is_conda_package_of(library, package_name));
}

bool supplier_is_nvidias(const char *package_name)
{
	for (size_t i = 0; i < nvidia_library_count; i++)
		if (supplier_is_named(&nvidia_libraries[i], package_name))
			return true;
	return false;
}

bool name_is_of_toolkit(const char *package_name)
{
	for (const char *const *start =
		     (const char *const[]){ "nvidia", "cuda", "libnv", "libcudnn", "libcudss",
					    "libcufile", NULL };
	     package_name && *start; start++)
		if (skip_prefix(&(const char *){ package_name }, *start))
			return true;
	return supplier_is_nvidias(package_name);
}

/* cuda-toolkit's extras are named after the library's first file, or after its wheel. */
static bool has_extra_for(const struct requirement *requirement,
			  const struct nvidia_library *library)
{
	return library->wheel &&
	       (requirement_has_extra(requirement, library_short_name(library).text) ||
		requirement_has_extra(requirement, library->wheel) ||
		requirement_has_extra(requirement, "all"));
}

bool requirement_supplies(const struct requirement *requirement, const struct library_name *need)
{
	const char *versions =
		requirement->versions.text + strspn(requirement->versions.text, "=~");
	unsigned needed_major = library_cuda_major(need), major = 0;

	if (same_text(requirement->name.text, "cuda-toolkit") &&
	    has_extra_for(requirement, need->library))
		skip_number(&versions, &major);
	else if (!is_wheel_of(need->library, requirement->name.text, &major))
		return is_conda_package_of(need->library, requirement->name.text);
	return !major || !needed_major || major == needed_major;
}

const char *package_requires_library(const struct package *package, const struct library_name *need,
				     const struct platform *platform)
{
	if (!package)
		return NULL;
	vec_each(claim, &package->claims) {
		struct requirement requirement = *claim->requirement;

		if (claim->kind == CLAIM_REQUIRES && requirement_supplies(&requirement, need) &&
		    (!platform || requirement_holds(&requirement, platform) == TRUTH_YES))
			return claim->text;
	}
	return NULL;
}

bool package_requires(const struct package *package, const char *name,
		      const struct platform *platform)
{
	vec_each(claim, &package->claims) {
		struct requirement requirement = *claim->requirement;

		if (claim->kind == CLAIM_REQUIRES && names_are_alike(requirement.name.text, name) &&
		    requirement_holds(&requirement, platform))
			return true;
	}
	return false;
}

bool package_pins(const struct package *package, const char *name)
{
	vec_each(claim, &package->claims) {
		struct requirement requirement = *claim->requirement;

		if (claim->kind == CLAIM_REQUIRES && !requirement.is_conditional &&
		    names_are_alike(requirement.name.text, name) &&
		    starts_with(requirement.versions.text, "=="))
			return true;
	}
	return false;
}

bool package_does_without_cuda(const struct package *package)
{
	bool constrains = false;

	if (!package || package->format != PACKAGE_CONDA || !package->is_installed)
		return false;
	vec_each(claim, &package->claims) {
		struct label name = claim->requirement->name;
		bool is_of_cuda = supplier_is_nvidias(name.text) || strstr(name.text, "cuda");

		if (claim->kind == CLAIM_REQUIRES && is_of_cuda)
			return false;
		constrains |= claim->kind == CLAIM_CONSTRAINS && is_of_cuda;
	}
	return constrains;
}
