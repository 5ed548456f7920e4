/* A fault of the links, with the loader's own error, and both packages with their versions. */
#include "base/demangle.h"
#include "model/requirement.h"
#include "report/explanation.h"

#define LONGEST_SYMBOL 46
#define LONGEST_SIGNATURE 60

/* "libcusparse.so.12 of nvidia-cusparse-cu12 12.3.1.170" */
static struct phrase name_with_owner(const struct naming *naming, const struct file *file)
{
	if (!file->owner)
		return name_of_file(naming, file);
	return phrase_printf("%s of %s", name_of_file(naming, file).text,
			     name_of_package(file->owner).text);
}

static void add_lead(struct text *text, const struct naming *naming, const struct cause *cause)
{
	const struct file *file = cause->link_fault->file->file;

	text_printf(text, "%s %s: %s", name_of_owner(naming, file).text,
		    cause->kind == ANSWER_FAILS ? "cannot be loaded" : "cannot be used in full",
		    file->owner ? name_of_file(naming, file).text : "it");
}

static void explain_missing(struct explanation *ret, const struct naming *naming,
			    const struct cause *cause, struct text *text)
{
	const struct link_fault *fault = cause->link_fault;

	add_lead(text, naming, cause);
	text_printf(text, " needs %s (%s), which is not in this environment.", fault->need,
		    fault->library->title);
	if (fault->supplier)
		text_printf(text, " There is only %s.",
			    name_with_owner(naming, fault->supplier).text);
	ret->error = arena_printf(&ret->arena, "%s: cannot open shared object file", fault->need);
}

static void explain_major(struct explanation *ret, const struct naming *naming,
			  const struct cause *cause, struct text *text)
{
	const struct link_fault *fault = cause->link_fault;
	const struct file *file = fault->file->file;
	struct library_name need = library_name_parse(fault->need),
			    there = file_library_name(fault->supplier);
	bool goes_by_cuda = library_cuda_major(&need) && library_cuda_major(&there);
	const char *what = goes_by_cuda ? "CUDA" : fault->library->title;

	text_printf(text, "%s was built for %s %u; this environment has %s %u.",
		    name_of_owner(naming, file).text, what,
		    goes_by_cuda ? library_cuda_major(&need) : need.major, what,
		    goes_by_cuda ? library_cuda_major(&there) : there.major);
	text_printf(text, " %s needs %s, and there is only %s.",
		    file->owner ? name_of_file(naming, file).text : "It", fault->need,
		    name_with_owner(naming, fault->supplier).text);
	text_printf(text, " Unless the system supplies it, its GPU code fails.");
	ret->error = arena_printf(&ret->arena, "%s: cannot open shared object file", fault->need);
}

static void set_undefined_symbol(struct explanation *ret, const struct naming *naming,
				 const char *symbol)
{
	ret->error =
		arena_printf(&ret->arena, "undefined symbol: %s",
			     naming->is_verbose ? symbol : words_head(symbol, LONGEST_SYMBOL).text);
}

static void explain_symbol(struct explanation *ret, const struct naming *naming,
			   const struct cause *cause, struct text *text)
{
	const struct link_fault *fault = cause->link_fault;

	add_lead(text, naming, cause);
	text_printf(text, " needs %s that ",
		    fault->symbol_count > 1 ? words_counted(fault->symbol_count, "function").text :
					      "a function");
	if (fault->is_on_library_path) {
		text_printf(text, "%s lacks. LD_LIBRARY_PATH makes the loader take that file",
			    fault->supplier->path);
		if (fault->hidden)
			text_printf(text, " in place of %s",
				    name_with_owner(naming, fault->hidden).text);
		text_printf(text, ".");
	} else {
		text_printf(text, "%s lacks.", name_with_owner(naming, fault->supplier).text);
	}
	if (fault->requirement && !fault->hidden)
		text_printf(text, " %s asks for %s.", name_of_package(fault->required_by).text,
			    words_requirement(fault->requirement).text);
	set_undefined_symbol(ret, naming, fault->symbol);
}

static void explain_torch(struct explanation *ret, const struct naming *naming,
			  const struct cause *cause, struct text *text)
{
	const struct link_fault *fault = cause->link_fault;
	const struct file *file = fault->file->file;
	AUTO(free) char *name =
		naming->is_verbose ? demangle(fault->symbol) : demangle_template(fault->symbol);

	text_printf(text, "%s was built for another torch than %s. ",
		    name_of_owner(naming, file).text,
		    fault->supplier->owner ? name_of_package(fault->supplier->owner).text :
					     "the one that is here");
	text_printf(text, "%s needs %s", file->owner ? name_of_file(naming, file).text : "It",
		    naming->is_verbose ? name : words_head(name, LONGEST_SIGNATURE).text);
	if (fault->symbol_count > 1)
		text_printf(text, " and %s",
			    words_counted(fault->symbol_count - 1, "more name").text);
	text_printf(text, ", which this torch lacks.");
	if (fault->abi_differs)
		text_printf(
			text,
			" The two were built with different C++ ABI flags (_GLIBCXX_USE_CXX11_ABI).");
	if (fault->requirement)
		text_printf(text, " Its metadata asks for %s.",
			    words_requirement(fault->requirement).text);
	set_undefined_symbol(ret, naming, fault->symbol);
}

static void add_other_packages(struct text *text, const struct naming *naming,
			       const struct cause *cause)
{
	SCOPED(index_deinit) struct index owners = { 0 };
	SCOPED(vec_deinit) name_list names = { 0 };
	struct naming briefly = *naming;

	vec_each(lost, &cause->files)
		index_add_text(&owners, name_of_owner(naming, lost->file->file).text, NULL);
	for (size_t i = 1; i < owners.keys.count; i++)
		*vec_push(&names) = owners.keys.at[i].bytes;
	if (!names.count)
		return;
	briefly.most_named = naming->is_verbose ? SIZE_MAX : 2;
	text_printf(text, " This also affects ");
	add_names(text, &briefly, &names, names.count, "package");
	text_printf(text, ".");
}

void explain_link_fault(struct explanation *explanation, const struct naming *naming,
			const struct cause *cause, struct text *sentences)
{
	const struct link_fault *fault = cause->link_fault;

	switch (fault->reason) {
	case REASON_LIBRARY_MISSING:
		explain_missing(explanation, naming, cause, sentences);
		break;
	case REASON_LIBRARY_MAJOR:
		explain_major(explanation, naming, cause, sentences);
		break;
	case REASON_SYMBOL_MISSING:
		explain_symbol(explanation, naming, cause, sentences);
		break;
	case REASON_TORCH_MISMATCH:
		explain_torch(explanation, naming, cause, sentences);
		break;
	default:
		text_printf(sentences,
			    "%s and %s both install %s, so one has overwritten the other's file.",
			    name_of_package(fault->supplier->owner).text,
			    name_of_package(fault->supplier->second_owner).text, fault->need);
		return;
	}
	add_other_packages(sentences, naming, cause);
}
