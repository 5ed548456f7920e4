/* What the driver does with one container by itself: filter, rank, then check the winner. */
#pragma once

#include "model/prediction.h"

/* @windows: the container is in a Windows file, whose drivers are numbered differently. */
struct load load_container(const struct container *container, const struct target *target,
			   bool windows);
/* Sets `must_open` on each image that the target could pick. */
void load_mark_picks(struct container *container, const struct target *target);
/* A target that asks only whether an architecture list's entry has code. */
struct target target_for_arch(struct arch arch);
