/* The line that gives an answer. */
#pragma once

#include "faults/answer.h"
#include "words/words.h"

/* From so many targets on, a count and a grid come first. */
#define SMALLEST_FLEET 3

/* "on an Arm machine; if the machine has cuDNN 9"; empty if nothing but a driver was assumed. */
struct phrase words_assumed(const struct stack *stack, const struct answer *answer);
/* "T4 (compute capability 7.5), driver 535; needs 525 or newer" */
struct phrase words_answered_target(const struct stack *stack, const struct answer *answer);
/* "3 of 5 machines fail, 2 load it." */
struct phrase words_fleet(const struct stack *stack, size_t target_count);
