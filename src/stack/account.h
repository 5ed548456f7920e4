/* Everything that is said of one file on one target. */
#pragma once

#include "stack/code.h"

struct file_account {
	const struct stack_file *file;
	const struct target *target;
	enum answer_kind kind; /* the file's own answer, whatever its variants do */
	struct code_answer answer;
	struct load *loads; /* for each shape */
};

/* @target is an answer's, and must outlast the account. */
void file_account_init(struct file_account *account, const struct stack_file *file,
		       const struct target *target);
void file_account_deinit(struct file_account *account);

typedef VEC(struct file_account) account_list;

/* One for each of its stack's targets. */
void account_list_init(account_list *accounts, const struct stack_file *file, size_t target_count);
void account_list_deinit(account_list *accounts);

static inline struct load account_load(const struct file_account *account,
				       const struct container *container)
{
	return account->loads[shape_number(&account->file->profile, container)];
}

/* Whether the container has kernels that the target cannot use. */
bool account_strands(const struct file_account *account, const struct container *container);
/* Whether it is also one of those that the answer rests on, and not built for other GPUs on
 * purpose. */
bool account_blames(const struct file_account *account, const struct container *container);
enum miss account_miss(const struct file_account *account, const struct image *image);
enum gap account_gap(const struct file_account *account, const struct container *container);
