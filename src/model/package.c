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

struct package *package_copy(const struct package *package, const char *path)
{
	struct package *copy = package_new(path);

	copy->is_installed = package->is_installed;
	copy->size = package->size;
	copy->format = package->format;
	copy->name = arena_string(&copy->arena, package->name);
	copy->version = arena_string(&copy->arena, package->version);
	vec_each(claim, &package->claims)
		package_add_claim(copy, claim->kind, claim->text);
	return copy;
}

void package_free(struct package *package)
{
	if (!package)
		return;
	vec_deinit(&package->files);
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

static int plain_letter(char c)
{
	return c == '_' || c == '.' ? '-' : to_lower(c);
}

bool package_names_equal(const char *a, const char *b)
{
	if (!a || !b)
		return false;
	for (; *a && plain_letter(*a) == plain_letter(*b); a++)
		b++;
	return !*a && !*b;
}
