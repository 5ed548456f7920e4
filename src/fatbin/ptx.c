#include "fatbin/ptx.h"

struct lexer {
	struct reader text;
	size_t at;
	bool cut; /* a comment, string or body ran to the end of the text */
};

static void skip_past(struct lexer *lexer, const char *end)
{
	size_t found = reader_find(lexer->text, lexer->at, end, strlen(end));

	lexer->cut |= found == NOT_FOUND && *end != '\n';
	lexer->at = found == NOT_FOUND ? lexer->text.size : found + strlen(end);
}

static bool skip_comment(struct lexer *lexer)
{
	bool line = reader_has_literal(lexer->text, lexer->at, "//");

	if (!line && !reader_has_literal(lexer->text, lexer->at, "/*"))
		return false;
	lexer->at += 2;
	skip_past(lexer, line ? "\n" : "*/");
	return true;
}

/* A table, since mangled names are most of what lies outside the braces. */
static const bool is_word_byte[UINT8_MAX + 1] = {
	['0' ... '9'] = true, ['A' ... 'Z'] = true, ['a' ... 'z'] = true, ['_'] = true,
	['$'] = true,	      ['%'] = true,	    ['.'] = true,
};

/* A word, a string or one other byte; empty at the end. */
static struct reader next_token(struct lexer *lexer)
{
	do {
		while (is_space(reader_u8(lexer->text, lexer->at)))
			lexer->at++;
	} while (skip_comment(lexer));
	if (lexer->at >= lexer->text.size)
		return reader_of("", 0);

	size_t start = lexer->at;
	int first = reader_u8(lexer->text, lexer->at++);
	if (first == '"')
		skip_past(lexer, "\"");
	while (is_word_byte[first] && is_word_byte[reader_u8(lexer->text, lexer->at)])
		lexer->at++;
	return reader_slice(lexer->text, start, lexer->at - start);
}

#define SHAPES_BODY(c) (((c) == '{') | ((c) == '}') | ((c) == '/') | ((c) == '"'))

/* Nearly all of a module lies within braces, so this search sets the speed. */
static size_t find_structure(struct reader text, size_t at)
{
	uint8_t block __attribute__((vector_size(16)));
	uint64_t halves[2];

	for (; range_fits(at, sizeof(block), text.size); at += sizeof(block)) {
		memcpy(&block, text.data + at, sizeof(block));

		__auto_type marks = SHAPES_BODY(block);
		memcpy(halves, &marks, sizeof(halves));

		size_t half = !halves[0];
		if (halves[half])
			return at + half * 8 + (size_t)__builtin_ctzll(le64toh(halves[half])) / 8;
	}
	while (at < text.size && !SHAPES_BODY(text.data[at]))
		at++;
	return at;
}

static void skip_body(struct lexer *lexer)
{
	const uint8_t *bytes = lexer->text.data;
	size_t size = lexer->text.size;

	for (size_t depth = 1; depth;) {
		size_t at = find_structure(lexer->text, lexer->at);

		lexer->at = at;
		if (at == size) {
			lexer->cut = true;
			return;
		}
		if (skip_comment(lexer))
			continue;
		lexer->at++;
		if (bytes[at] == '"')
			skip_past(lexer, "\"");
		depth += (size_t)(bytes[at] == '{') - (size_t)(bytes[at] == '}');
	}
}

static struct label word_of(struct reader token)
{
	return label_printf("%.*s", (int)MIN(token.size, 32), (const char *)token.data);
}

static struct lexer lexer_of(struct reader text)
{
	return (struct lexer){ .text = text,
			       .at = reader_has_literal(text, 0, "\xef\xbb\xbf") ? 3 : 0 };
}

static unsigned read_version(struct lexer *lexer)
{
	if (!reader_equals(next_token(lexer), ".version"))
		return 0;

	struct label number = word_of(next_token(lexer));
	return strchr(number.text, '.') ? version_parse(number.text) : 0;
}

bool ptx_matches(struct reader head)
{
	struct lexer lexer = lexer_of(head);

	return read_version(&lexer);
}

bool ptx_could_follow(struct reader head)
{
	struct lexer lexer = lexer_of(head);
	struct reader first = next_token(&lexer);

	return !first.size || (reader_u8(first, 0) == '.' && head.size - lexer.at < 8);
}

static unsigned banner_toolkit(struct reader comments)
{
	static const char lead[] = "Cuda compilation tools, release ";
	size_t at = reader_find_literal(comments, 0, lead);
	unsigned toolkit = 0;

	if (at != NOT_FOUND)
		version_skip(
			&(const char *){ word_of(reader_from(comments, at + strlen(lead))).text },
			&toolkit);
	return toolkit;
}

bool ptx_read_header(struct reader text, struct ptx_header *ret)
{
	struct lexer lexer = lexer_of(text);

	*ret = (struct ptx_header){ .isa = read_version(&lexer) };
	if (!ret->isa || !reader_equals(next_token(&lexer), ".target"))
		return false;
	ret->toolkit = banner_toolkit(reader_slice(text, 0, lexer.at));
	do {
		struct label word = word_of(next_token(&lexer));
		const char *rest = word.text;

		ret->debug |= same_text(rest, "debug");
		if ((skip_prefix(&rest, "sm_") || skip_prefix(&rest, "compute_")) &&
		    (!arch_skip(&rest, &ret->arch) || *rest))
			return false;
	} while (reader_equals(next_token(&lexer), ","));
	return ret->arch.sm >= 10;
}

/* These end with their line, and not with a semicolon. */
static bool is_line_directive(struct reader token)
{
	static const char *const directives[] = { ".version", ".target", ".address_size",
						  ".file",    ".loc",	 "@",
						  "#" };

	for (size_t i = 0; i < COUNT_OF(directives); i++)
		if (reader_equals(token, directives[i]))
			return true;
	return false;
}

struct statement {
	struct reader kernel; /* its name, if it is a kernel's */
	bool is_function;
	bool is_managed;
	bool has_body;
};

/* Reads on from @token to a semicolon or the end of a body. False if the text ends first. */
static bool read_statement(struct lexer *lexer, struct reader token, struct statement *ret)
{
	for (; token.size; token = next_token(lexer)) {
		if (reader_equals(token, ";"))
			return true;
		if (reader_equals(token, "{")) {
			ret->has_body = true;
			skip_body(lexer);
			return !lexer->cut;
		}
		if (reader_equals(token, ".entry"))
			ret->kernel = next_token(lexer);
		/* Between a kernel's parameters and its body, a pragma's semicolon ends nothing. */
		if (reader_equals(token, ".pragma") && ret->kernel.size)
			skip_past(lexer, ";");
		ret->is_function |= reader_equals(token, ".func");
		ret->is_managed |= reader_equals(token, ".managed");
	}
	return false;
}

struct ptx_outline ptx_outline(struct reader text, bool stop_at_junk, kernel_visitor *visit,
			       void *context)
{
	struct ptx_outline outline = { .complete = true };
	struct lexer lexer = lexer_of(text);
	unsigned versions = 0;

	for (struct reader token; outline.complete && (token = next_token(&lexer)).size;) {
		struct statement statement = { 0 };
		size_t start = lexer.at - token.size;
		int first = reader_u8(token, 0);

		versions += reader_equals(token, ".version");
		/* The last byte may be the first half of a comment's opening. */
		outline.ended_by_junk = stop_at_junk && lexer.at < text.size &&
					(versions > 1 || (first != '.' && first != ';'));
		if (outline.ended_by_junk)
			break;
		if (is_line_directive(token)) {
			skip_past(&lexer, "\n");
			continue;
		}
		outline.complete = read_statement(&lexer, token, &statement);

		bool is_kernel = statement.kernel.size && statement.has_body &&
				 !reader_equals(statement.kernel, DUMMY_KERNEL);
		outline.has_kernels |= is_kernel;
		outline.has_managed |= statement.is_managed;
		if (!outline.complete)
			break;
		outline.has_bodies |= is_kernel || (statement.is_function && statement.has_body);
		outline.module_size = lexer.at;
		if (is_kernel && visit)
			visit(context, statement.kernel, (struct kernel_size){ lexer.at - start });
	}
	outline.complete &= !lexer.cut;
	return outline;
}

/*
 * fatbinary takes the entry's architecture from its command line, and never compares the two. Where
 * the entry and the text give different ISAs, the driver goes by the text (rule 15).
 */
static struct error *read_own_target(struct unpacker *unpacker, struct image *image,
				     uint64_t first_size)
{
	struct ptx_header header;
	struct reader text;

	for (uint64_t size = first_size; size <= MIB; size *= 4) {
		TRY(payload_view(unpacker, image, 0, size, &text));

		/* The last word may be cut, so the header counts only if a line follows it. */
		struct reader lines = reader_string(text, 0);
		while (lines.size == size || (lines.size && text.size == size &&
					      reader_u8(lines, lines.size - 1) != '\n'))
			lines.size--;
		if (!ptx_read_header(lines, &header))
			continue;
		if (!arch_equal(header.arch, image->arch))
			image->ptx_target = header.arch;
		image->ptx_isa = header.isa;
		return NULL;
	}
	return error_new(ERROR_DAMAGED, "the payload does not start as a PTX module does");
}

struct error *ptx_probe(struct unpacker *unpacker, struct image *image, bool *ret_has_kernels)
{
	const uint64_t first_outline = 4 * KIB;

	TRY(read_own_target(unpacker, image, ret_has_kernels ? first_outline : KIB));
	if (!ret_has_kernels)
		return NULL;
	for (uint64_t size = first_outline;; size *= 4) {
		struct reader text;

		TRY(payload_view(unpacker, image, 0, size, &text));
		text = reader_string(text, 0);

		struct ptx_outline outline = ptx_outline(text, false, NULL, NULL);
		*ret_has_kernels = outline.has_kernels;
		if (outline.has_kernels)
			return NULL;
		if (text.size == size)
			continue;
		if (!outline.complete || reader_find_literal(text, 0, ".target") == NOT_FOUND)
			return error_new(ERROR_DAMAGED, "the payload is not a whole PTX module");
		return NULL;
	}
}
