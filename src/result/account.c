#include "stack/account.h"

#include "predict/fit.h"
#include "predict/verdict.h"
#include "faults/answer.h"

void file_account_init(struct file_account *account, const struct stack_file *file,
		       const struct target *target)
{
	*account = (struct file_account){
		file, target, file_answer_on(file, target), code_answer_on(file, target),
		memory_zeroed(file->profile.shapes.count, sizeof(struct load))
	};
	verdict_on(&file->profile, target, account->loads);
}

void file_account_deinit(struct file_account *account)
{
	free(account->loads);
}

void account_list_init(account_list *accounts, const struct stack_file *file, size_t target_count)
{
	*accounts = (account_list){ 0 };
	for (size_t i = 0; i < target_count; i++)
		file_account_init(vec_push(accounts), file, &file->stack->answers[i].target);
}

void account_list_deinit(account_list *accounts)
{
	vec_each(account, accounts)
		file_account_deinit(account);
	vec_deinit(accounts);
}

bool account_strands(const struct file_account *account, const struct container *container)
{
	const struct profile *profile = &account->file->profile;
	const struct container *culprit = account->answer.verdict.culprit;
	/* A link of PTX alone is empty, and its kernels are in its inputs. */
	bool stands_in =
		culprit && !culprit->image_count && container->device_link == culprit->device_link;

	if (!container->image_count || account_load(account, container).outcome != OUTCOME_FAILS)
		return false;
	return account_blames(account, container) ||
	       (culprit && !profile->by_embedded &&
		(stands_in || container_counts(profile, container)));
}

bool account_blames(const struct file_account *account, const struct container *container)
{
	return shape_is_blamed(account->file, shape_number(&account->file->profile, container),
			       &account->answer, account->loads, account->target->sm);
}

enum miss account_miss(const struct file_account *account, const struct image *image)
{
	return image_miss(image, account->target);
}

enum gap account_gap(const struct file_account *account, const struct container *container)
{
	return gap_of(container, account_load(account, container), account->target->sm);
}
