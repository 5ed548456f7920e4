/* Which file a pin means. A record speaks only for its own file. */
#include "package/pinned.h"
#include "package/torch.h"

/* NVIDIA's own index has the files that it uploads to PyPI. */
static bool serves_pypis_files(const char *address)
{
	static const char *const hosts[] = { "pypi.org", "pypi.python.org", "pypi.nvidia.com",
					     "pypi.ngc.nvidia.com" };

	return skip_prefix(&address, "https://") &&
	       name_index(hosts, COUNT_OF(hosts), label_of(address, strcspn(address, "/")).text) >=
		       0;
}

struct label torch_build_of_list(const struct pins *pins)
{
	const struct pin *torch = pins_find(pins, "torch");
	struct label build = torch_build_of_index(pins->index);

	/* An installer prefers a local version, wherever it finds one. */
	vec_each(other, &pins->other_indexes)
		build = MAX(strcmp(build.text, torch_build_of_index(*other).text), 0) ?
				build :
				torch_build_of_index(*other);
	/* Where pip shows torch's build, it would show that of its companions too. */
	return build.text[0] || (torch && torch->version && strchr(torch->version, '+')) ?
		       build :
		       pins->torch_build;
}

static bool links_torch(const struct record *record)
{
	vec_each(file, &record->files)
		if (file_needs_torch(*file))
			return true;
	return false;
}

/* PyTorch's indexes have PyPI's files, but for what is built against torch. */
static bool may_hold_another(const char *address, const struct record *record, bool is_main)
{
	if (!address || serves_pypis_files(address))
		return false;
	return !torch_build_of_index(address).text[0] ||
	       (is_main && links_torch(record) && !torch_has_builds_of(record->name));
}

static bool is_its_file(const struct pins *pins, const struct pin *pin, const struct record *record)
{
	if (pin->hashes.count && record->hashes.count) {
		vec_each(own, &record->hashes)
			vec_each(hash, &pin->hashes)
				if (!strncasecmp(*hash, *own, strlen(*own)))
					return true;
		return false;
	}
	/* Whoever has given a catalog of their own means it for their own index. */
	if (pin->is_direct || pin->conda_build || !record->is_built_in)
		return !pin->is_direct;
	vec_each(other, &pins->other_indexes)
		if (may_hold_another(*other, record, false))
			return false;
	return !may_hold_another(pin->index ? pin->index : pins->index, record, true);
}

static const struct record *record_of_torchs(const struct catalog *catalog, const struct pins *pins,
					     const struct pin *pin, const char *build)
{
	struct label release = label_of(pin->version, strcspn(pin->version, "+"));
	const struct record *own =
		strchr(build, '/') ?
			NULL :
			catalog_find(catalog, pin->name,
				     label_printf("%.45s+%.45s", release.text, build).text,
				     &pins->platform);
	const struct record *plain =
		catalog_find(catalog, pin->name, release.text, &pins->platform);

	if (own || !plain)
		return own;
	if (torch_is_own_build(plain, build, &pins->platform))
		return plain;
	/* conda's builds, and those from source, have the GPUs that their builder chose. */
	if (pins->torch_is_untagged && torch_cuda_of_build(build) && !strchr(pin->version, '+') &&
	    !pins->torch_archs)
		return NULL;
	return torch_declared(catalog, plain, build,
			      names_are_alike(pin->name, "torch") ? pins->torch_archs : NULL);
}

static struct label torch_build_of_pin(const struct pins *pins, const struct pin *pin)
{
	struct label of_index =
		pin->index ? torch_build_of_index(pin->index) : torch_build_of_list(pins);

	if (!torch_has_builds_of(pin->name) || pin->is_direct)
		return (struct label){ 0 };
	return strchr(pin->version, '+') && !strchr(of_index.text, '/') ?
		       label_of(strchr(pin->version, '+') + 1, SIZE_MAX) :
		       of_index;
}

static const struct record *own_record(const struct catalog *catalog, const struct pins *pins,
				       const struct pin *pin)
{
	const struct record *record =
		pin->conda_build ?
			catalog_find_conda(catalog, pin->name, pin->version, pin->conda_build) :
			catalog_find(catalog, pin->name, pin->version, &pins->platform);
	struct label build = pin->conda_build ? (struct label){ 0 } : torch_build_of_pin(pins, pin);
	bool is_its = record && is_its_file(pins, pin, record);

	if (!build.text[0] || (is_its && pin->hashes.count))
		return is_its ? record : NULL;
	const struct record *of_build = record_of_torchs(catalog, pins, pin, build.text);
	/* Beside PyPI, an index that lacks the release changes nothing. */
	bool is_beside_pypi = !pins->index && !pin->index && pins->other_indexes.count &&
			      !strchr(pin->version, '+') && !strchr(build.text, '/');
	return of_build || !is_beside_pypi || !is_its ? of_build : record;
}

const struct record *record_for_pin(const struct catalog *catalog, const struct pins *pins,
				    const struct pin *pin)
{
	const struct record *record = pin->version ? own_record(catalog, pins, pin) : NULL;

	if (!record && pins->torch_archs && names_are_alike(pin->name, "torch"))
		return torch_of_archs(catalog, pins->torch_archs, &pins->platform);
	/* conda gives pip such a folder for each of its own packages. */
	return record || (pin->is_direct && pin->url) ?
		       record :
		       catalog_find_any_release(catalog, pin->name, pin->conda_build);
}
