#include "model/package.h"

#include "base/text.h"

const char *const package_format_names[PACKAGE_FORMAT_COUNT] = { "archive", "wheel", "conda",
								 "deb" };
const char *const claim_kind_names[CLAIM_KIND_COUNT] = {
	"tags", "requires", "constrains", "classifiers", "variant",
};

struct package *package_new(const char *path)
{
	struct package *package = memory_zeroed(1, sizeof(*package));

	package->path = arena_string(&package->arena, path);
	return package;
}

void package_free(struct package *package)
{
	if (!package)
		return;
	vec_deinit(&package->claims);
	arena_deinit(&package->arena);
	free(package);
}

void package_add_claim(struct package *package, enum claim_kind kind, const char *text)
{
	if (text)
		*vec_push(&package->claims) =
			(struct claim){ kind, arena_string(&package->arena, text) };
}

bool package_holds(const struct package *package, const char *path)
{
	return starts_with(path, package->path) && path[strlen(package->path)] == '!';
}
