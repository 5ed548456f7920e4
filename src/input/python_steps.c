#include "input/python_steps.h"

#include "base/index.h"
#include "fatbin/anchor.h"

#define MAX_STEPS 5000
#define MAX_DEPTH 100 /* Python's own limit */
#define MAX_TOKENS 2000 /* of one statement; the rest is passed over */
#define LONGEST_NAME 200

/* A name with its dots, a string without its quotes, or one other letter. */
struct token {
	enum { TOKEN_NAME, TOKEN_STRING, TOKEN_SIGN } kind;
	struct reader text;
};

struct block {
	enum { BLOCK_PLAIN, BLOCK_TRY, BLOCK_HANDLER, BLOCK_TAKEN } kind;
	size_t indent; /* of its header */
	enum certainty certainty; /* CERTAINTY_UNSEEN where an import never goes */
	const char *function;
	size_t first_tried, end_tried; /* the steps of a "try", which its handlers guard */
	bool catches; /* a handler, of the error that a library gives */
	enum certainty raises; /* how surely that handler ends in an error of its own */
};

struct parser {
	struct reader source;
	size_t at;
	VEC(struct token) tokens;
	VEC(struct block) blocks; /* the module is the first */
	struct block closed; /* the last to end, which an "except" or "else" goes on from */
	struct index calls;
	bool opens_library;
	bool is_in_plain_function; /* this line is, and so its calls lead to no binary */
	struct arena *arena;
	source_steps *steps;
};

/* What may end or nest a statement or a string. */
static const bool is_punctuation[256] = {
	['\n'] = 1, [';'] = 1, [':'] = 1, ['#'] = 1, ['\\'] = 1, ['"'] = 1, ['\''] = 1,
	['('] = 1,  [')'] = 1, ['['] = 1, [']'] = 1, ['{'] = 1,	 ['}'] = 1,
};

static const bool is_of_name[256] = {
	['0' ... '9'] = 1, ['A' ... 'Z'] = 1, ['a' ... 'z'] = 1,
	['_'] = 1,	   ['.'] = 1,	      [0x80 ... 0xff] = 1,
};

static struct reader take_string(struct parser *parser)
{
	struct reader source = parser->source;
	const char quote = (char)reader_u8(source, parser->at), triple[] = { quote, quote, quote };
	size_t quotes = reader_has(source, parser->at, triple, 3) ? 3 : 1;
	size_t start = parser->at + quotes, end = start;

	for (int letter; end < source.size; end += 1 + (letter == '\\')) {
		while (end + 1 < source.size && !is_punctuation[source.data[end]])
			end++;
		letter = source.data[end];
		if ((letter == quote && reader_has(source, end, triple, quotes)) ||
		    (letter == '\n' && quotes == 1))
			break;
	}
	parser->at = end + quotes;
	return reader_slice(source, start, end - start);
}

static struct token take_token(struct parser *parser)
{
	struct reader source = parser->source;
	size_t start = parser->at, end = start + 1;
	uint8_t letter = source.data[start];

	if (letter == '"' || letter == '\'')
		return (struct token){ TOKEN_STRING, take_string(parser) };
	while (is_of_name[letter] && end < source.size && is_of_name[source.data[end]])
		end++;
	parser->at = end;
	return (struct token){ is_of_name[letter] ? TOKEN_NAME : TOKEN_SIGN,
			       reader_of(source.data + start, end - start) };
}

static bool is_word(const struct parser *parser, size_t at, const char *word)
{
	return at < parser->tokens.count && parser->tokens.at[at].kind != TOKEN_STRING &&
	       reader_equals(parser->tokens.at[at].text, word);
}

/* @words ends with NULL. */
static bool is_any_word(const struct parser *parser, size_t at, const char *const *words)
{
	while (*words && !is_word(parser, at, *words))
		words++;
	return *words;
}

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

static bool has_any_word(const struct parser *parser, const char *const *words)
{
	for (size_t at = 0; at < parser->tokens.count; at++)
		if (is_any_word(parser, at, words))
			return true;
	return false;
}

static bool is_header(const struct parser *parser)
{
	return is_any_word(parser, 0,
			   WORDS("if", "elif", "else", "try", "except", "finally", "def", "async",
				 "class", "for", "while", "with", "match", "case"));
}

/* Most of a source lies in such statements, whose first three tokens tell all. */
static bool rest_is_idle(const struct parser *parser)
{
	return parser->tokens.count == 3 && parser->is_in_plain_function &&
	       !is_any_word(parser, 0, WORDS("import", "from", "except", "with"));
}

static void skip_to_punctuation(struct parser *parser)
{
	size_t at = parser->at;

	while (at < parser->source.size && !is_punctuation[parser->source.data[at]])
		at++;
	parser->at = at;
}

/* Takes the tokens of one statement or header, and gives the letter that ended it. */
static int take_statement(struct parser *parser)
{
	struct reader source = parser->source;
	size_t depth = 0;
	bool is_idle = false;

	for (parser->tokens.count = 0; parser->at < source.size;) {
		int letter = source.data[parser->at];

		if (!depth && (letter == '\n' || letter == ';' ||
			       (letter == ':' && reader_u8(source, parser->at + 1) != '=' &&
				is_header(parser)))) {
			parser->at++;
			return letter;
		}
		depth += letter == '(' || letter == '[' || letter == '{';
		depth -= depth && (letter == ')' || letter == ']' || letter == '}');
		if (letter == '#') {
			parser->at =
				MIN(reader_find_literal(source, parser->at, "\n"), source.size);
		} else if (letter == '\\') {
			parser->at += 2 + (reader_u8(source, parser->at + 1) == '\r');
		} else if (is_space(letter) || (is_idle && letter != '"' && letter != '\'')) {
			parser->at++;
		} else {
			struct token token = take_token(parser);

			if (!is_idle && parser->tokens.count < MAX_TOKENS)
				*vec_push(&parser->tokens) = token;
			is_idle = is_idle || rest_is_idle(parser);
		}
		if (is_idle)
			skip_to_punctuation(parser);
	}
	return '\n';
}

static struct block *innermost(const struct parser *parser)
{
	return &parser->blocks.at[parser->blocks.count - 1];
}

static void add_step(struct parser *parser, enum source_step_kind kind, struct reader text,
		     const char *names)
{
	const struct block *block = innermost(parser);

	if (block->certainty && parser->steps->count < MAX_STEPS && text.size <= LONGEST_NAME)
		*vec_push(parser->steps) =
			(struct source_step){ kind, block->certainty, block->function,
					      reader_copy(text, parser->arena),
					      arena_string(parser->arena, names) };
}

static bool is_imported_name(const struct parser *parser, size_t at)
{
	return parser->tokens.at[at].kind == TOKEN_NAME && !is_word(parser, at, "as") &&
	       !is_word(parser, at - 1, "as");
}

static void read_import(struct parser *parser)
{
	SCOPED(text_deinit) struct text names = { 0 };
	bool is_from = is_word(parser, 0, "from");

	for (size_t at = is_from ? 3 : 1; at < parser->tokens.count; at++) {
		struct reader name = parser->tokens.at[at].text;

		if (is_imported_name(parser, at) && is_from)
			text_printf(&names, "%.*s ", (int)MIN(name.size, LONGEST_NAME), name.data);
		else if (is_imported_name(parser, at))
			add_step(parser, STEP_IMPORT, name, NULL);
	}
	if (is_from && is_word(parser, 2, "import"))
		add_step(parser, STEP_IMPORT, parser->tokens.at[1].text, names.data);
}

static bool name_ends_in(struct reader name, const char *const *endings)
{
	for (; *endings; endings++)
		if (reader_ends_with(name, *endings))
			return true;
	return false;
}

/* Each call counts once for its place. */
static bool is_new_call(struct parser *parser, struct reader name)
{
	struct label key =
		label_printf("%p %d %.*s", (const void *)innermost(parser)->function,
			     innermost(parser)->certainty, (int)MIN(name.size, 70), name.data);

	return innermost(parser)->kind == BLOCK_TRY ||
	       index_add_text(&parser->calls, key.text, NULL);
}

static void read_calls(struct parser *parser)
{
	for (size_t at = 0; !parser->is_in_plain_function && at + 1 < parser->tokens.count; at++) {
		const struct token *token = &parser->tokens.at[at];

		if (token->kind != TOKEN_NAME || !is_word(parser, at + 1, "("))
			continue;
		if (name_ends_in(token->text, WORDS("CDLL", "PyDLL", ".LoadLibrary", ".dlopen")))
			add_step(parser, STEP_OPEN, reader_of("", 0), NULL);
		else if (name_ends_in(token->text, WORDS(".load_library", ".load_op_library")))
			add_step(parser, STEP_OPEN_EXTENSION, reader_of("", 0), NULL);
		else if (name_ends_in(token->text, WORDS("import_module", "__import__")) &&
			 is_any_word(parser, at + 3, WORDS(",", ")")) &&
			 token[2].kind == TOKEN_STRING)
			add_step(parser, STEP_IMPORT, token[2].text, NULL);
		else if ((!innermost(parser)->function || parser->opens_library) &&
			 reader_find_literal(token->text, 0, ".") == NOT_FOUND &&
			 is_new_call(parser, token->text))
			add_step(parser, STEP_CALL, token->text, NULL);
	}
}

static void note_raise(struct parser *parser)
{
	const struct block *own = innermost(parser);

	/* A function that ends so has caught its errors only to try another library. */
	vec_each(step, parser->steps)
		if (own->function && own[-1].function != own->function &&
		    step->function == own->function && step->kind >= STEP_OPEN)
			step->certainty = MAX(step->certainty, CERTAINTY_SOMETIMES);
	for (struct block *block = innermost(parser);
	     block > parser->blocks.at && block->function == own->function; block--)
		if (block->kind == BLOCK_HANDLER)
			block->raises = MAX(block->raises,
					    block == own ? CERTAINTY_ALWAYS : CERTAINTY_SOMETIMES);
}

/* What follows in the function may never run. */
static void note_return(struct parser *parser)
{
	const char *function = innermost(parser)->function;

	for (struct block *block = innermost(parser); function && block->function == function;
	     block--)
		block->certainty = MIN(block->certainty, CERTAINTY_SOMETIMES);
}

static void read_statement(struct parser *parser)
{
	if (is_any_word(parser, 0, WORDS("import", "from")))
		read_import(parser);
	else
		read_calls(parser);
	if (is_any_word(parser, 0, WORDS("raise", "sys.exit")))
		note_raise(parser);
	if (is_word(parser, 0, "return"))
		note_return(parser);
}

static void close_block(struct parser *parser)
{
	struct block *block = &parser->closed;

	*block = parser->blocks.at[--parser->blocks.count];
	if (block->kind == BLOCK_TRY)
		block->end_tried = parser->steps->count;
	for (size_t i = block->first_tried; block->catches && i < block->end_tried; i++) {
		struct source_step *step = &parser->steps->at[i];

		if (step->function == block->function)
			step->certainty =
				MIN(step->certainty, MAX(block->raises, CERTAINTY_GUARDED));
	}
	/* An error goes to the first handler that takes it. */
	if (block->catches)
		block->first_tried = block->end_tried;
}

static bool names_error_of_library(const struct parser *parser)
{
	return has_any_word(parser, WORDS("ImportError", "OSError", "RuntimeError", "Exception",
					  "BaseException"));
}

static struct block block_of_condition(const struct parser *parser, struct block block)
{
	bool is_if = is_word(parser, 0, "if");

	/* SWIG's modules ask this, and in a package it holds. */
	if (is_if && is_word(parser, 1, "__package__"))
		block.kind = BLOCK_TAKEN;
	else if ((is_if && is_any_word(parser, 1,
				       WORDS("TYPE_CHECKING", "typing.TYPE_CHECKING", "__name__",
					     "False"))) ||
		 (!is_if && parser->closed.kind == BLOCK_TAKEN))
		block.certainty = CERTAINTY_UNSEEN;
	else
		block.certainty = MIN(block.certainty, CERTAINTY_SOMETIMES);
	return block;
}

static struct block block_of_header(struct parser *parser, size_t indent)
{
	struct block block = { BLOCK_PLAIN, indent, innermost(parser)->certainty,
			       innermost(parser)->function };
	size_t name_at = 1 + is_word(parser, 0, "async");

	if (is_word(parser, name_at - 1, "def") && name_at < parser->tokens.count) {
		block.function =
			reader_copy(reader_slice(parser->tokens.at[name_at].text, 0, LONGEST_NAME),
				    parser->arena);
		block.certainty = CERTAINTY_ALWAYS;
	} else if (is_word(parser, 0, "try")) {
		block.kind = BLOCK_TRY;
		block.first_tried = parser->steps->count;
	} else if (is_word(parser, 0, "except")) {
		block = (struct block){ BLOCK_HANDLER,
					indent,
					MIN(block.certainty, CERTAINTY_SOMETIMES),
					block.function,
					parser->closed.first_tried,
					parser->closed.end_tried,
					parser->tokens.count == 1 ||
						names_error_of_library(parser) };
	} else if (is_word(parser, 0, "with")) {
		if (has_any_word(parser, WORDS("suppress", "contextlib.suppress")) &&
		    names_error_of_library(parser))
			block.certainty = MIN(block.certainty, CERTAINTY_GUARDED);
	} else if (!is_any_word(parser, 0, WORDS("class", "finally"))) {
		if (is_word(parser, 0, "if"))
			read_calls(parser);
		block = block_of_condition(parser, block);
	}
	return block;
}

/* With all that follows a colon or a semicolon. */
static void read_line(struct parser *parser)
{
	size_t start = parser->at;

	while (reader_u8(parser->source, parser->at) == ' ' ||
	       reader_u8(parser->source, parser->at) == '\t')
		parser->at++;
	size_t indent = parser->at - start;
	parser->is_in_plain_function = false;
	vec_each(block, &parser->blocks)
		parser->is_in_plain_function |=
			block->function && block->indent < indent && !parser->opens_library;

	int end = take_statement(parser);
	while (parser->tokens.count && parser->blocks.count > 1 &&
	       innermost(parser)->indent >= indent)
		close_block(parser);
	for (;; end = take_statement(parser)) {
		if (end == ':' && parser->blocks.count < MAX_DEPTH) {
			struct block block = block_of_header(parser, indent);

			*vec_push(&parser->blocks) = block;
		} else {
			read_statement(parser);
		}
		if (end == '\n')
			return;
	}
}

static bool may_open_library(struct reader source)
{
	static const struct anchored_word calls[] = { { "DLL" },
						      { "LoadLibrary", 3 },
						      { "load_library", 3 },
						      { "load_op_library", 3 },
						      { "dlopen" },
						      { "import_module", 5 },
						      { "__import__" } };
	struct anchors anchors = { 0 };

	anchors_add_words(&anchors, calls, COUNT_OF(calls));
	for (size_t at = 0; (at = anchors_find(&anchors, source, at)) != NOT_FOUND; at++)
		if (anchored_word_is_at(calls, COUNT_OF(calls), source, at))
			return true;
	return false;
}

void python_steps_read(struct reader source, struct arena *arena, source_steps *ret)
{
	struct parser parser = { source, .arena = arena, .steps = ret };

	/* Calls within functions are many, and lead to a binary only in a module that opens one. */
	parser.opens_library = may_open_library(source);
	vec_push(&parser.blocks)->certainty = CERTAINTY_ALWAYS;
	while (parser.at < source.size)
		read_line(&parser);
	while (parser.blocks.count > 1)
		close_block(&parser);
	vec_deinit(&parser.tokens);
	vec_deinit(&parser.blocks);
	index_deinit(&parser.calls);
}
