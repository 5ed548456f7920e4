/*
 * Machines as people describe them: the output of nvidia-smi and of other tools, a fleet's table,
 * or their own words, with anything around it. Nothing is guessed, and no row is dropped in
 * silence.
 */
#pragma once

#include "model/target.h"

#define MAX_MACHINE_TEXT (16 * MIB)
#define MAX_MACHINE_LINE (32 * KIB)

struct complaint {
	const char *text; /* in the machine's arena */
	bool is_note; /* it does not mean that a machine was lost */
};

typedef VEC(struct complaint) complaint_list;

/* Changes @text. */
void machine_from_text(char *text, struct machine *ret, complaint_list *complaints);
