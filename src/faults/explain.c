#include <string.h>

#include "faults/kind.h"

#define LONGEST_LAYER_LINE 100
#define CONDITIONS_NAMED 3

static void set_layer(struct explanation *ret, const struct naming *naming, const struct file *file)
{
	if (!file || !file->rootfs || !file->place.layer ||
	    file->place.layer > file->rootfs->layers.count)
		return;

	const char *line = file->rootfs->layers.at[file->place.layer - 1].created_by;
	struct label number =
		label_printf("layer %u of %zu", file->place.layer, file->rootfs->layers.count);
	if (line && *line)
		ret->layer = arena_printf(
			&ret->arena, "%s: %s", number.text,
			naming->is_verbose ? line : words_head(line, LONGEST_LAYER_LINE).text);
	else
		ret->layer = arena_string(&ret->arena, number.text);
}

void explain_cause(struct explanation *ret, const struct naming *naming,
		   const struct answer *answer, const struct cause *cause)
{
	const struct fault *fault = cause->fault;
	SCOPED(text_deinit) struct text text = { 0 };

	*ret = (struct explanation){ 0 };
	fault->kind->say(&(struct explainer){ naming, answer, cause, fault, ret, &text });
	if (fault->run && fault->run->error) {
		ret->error = fault->run->error;
		ret->error_name = NULL;
	}
	ret->sentences = arena_string(&ret->arena, text_string(&text));
	explanation_set_assumption(ret, fault->run ? 0 : fault->assumption);
	ret->is_plain = speaks_plainly(naming, fault->package);
	explanation_set_fixes(ret, naming, cause->fixes, fault->file, cause->target);
	set_layer(ret, naming, fault->file ? fault->file->file : fault->subject);
}

struct label words_library(const char *need)
{
	struct library_name name = library_name_parse(need);

	if (!name.library || name.is_vendored)
		return label_printf("%s",
				    library_is_torch(need) ? "torch" : words_head(need, 40).text);
	if (library_cuda_major(&name))
		return label_printf("CUDA %u's %s", library_cuda_major(&name), name.library->title);
	return name.major ? label_printf("%s %u", name.library->title, name.major) :
			    label_printf("%s", name.library->title);
}

/* What the machine must have, each once; "CUDA 12's cuBLAS and CUDA 12's cuFFT" says that name only
 * once. */
struct phrase words_conditions(const struct answer *answer)
{
	SCOPED(index_deinit) struct index seen = { 0 };
	SCOPED(vec_deinit) name_list names = { 0 };
	SCOPED(text_deinit) struct text text = { 0 };
	const char *glibc = NULL;

	vec_each(cause, &answer->conditions) {
		vec_each(fault, &cause->faults) {
			if (fault->text && starts_with(fault->text, "GLIBC_"))
				glibc = glibc && strverscmp(glibc, fault->text) > 0 ? glibc :
										      fault->text;
			else
				index_add_text(&seen,
					       fault->need ? words_library(fault->need).text :
							     "a glibc older than 2.41",
					       NULL);
		}
	}
	if (glibc)
		index_add_text(&seen,
			       label_printf("glibc %.20s or newer", glibc + strlen("GLIBC_")).text,
			       NULL);
	for (int of_cuda = 1; of_cuda >= 0; of_cuda--) {
		const char *previous = "";

		vec_each(key, &seen.keys) {
			size_t size = strlen("CUDA 12's ");

			if (starts_with(key->bytes, "CUDA ") != of_cuda)
				continue;
			*vec_push(&names) =
				key->bytes +
				(of_cuda && !strncmp(previous, key->bytes, size) ? size : 0);
			previous = key->bytes;
		}
	}
	if (names.count) {
		text_printf(&text, "if the machine has ");
		add_names(&text,
			  &(struct naming){ .most_named = CONDITIONS_NAMED +
							  (names.count == CONDITIONS_NAMED + 1) },
			  &names, names.count, "file");
	}
	return phrase_printf("%s", text_string(&text));
}
