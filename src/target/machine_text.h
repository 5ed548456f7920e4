/*
 * Machines as bug reports describe them: the output of nvidia-smi and its CSV queries, CuPy's
 * show_config(), PyTorch's collect_env, deviceQuery or conda info, with anything around it.
 * Nothing is guessed: what is missing becomes a complaint, and the rest is kept.
 */
#pragma once

#include "base/index.h"
#include "model/target.h"

#define MAX_MACHINE_TEXT (16 * MIB)
#define MAX_TARGETS 1000
#define MAX_COMPLAINTS 20

/* Strings in the machine's arena. */
typedef VEC(const char *) complaint_list;

/* Changes @text. */
void machine_from_text(char *text, struct machine *ret, complaint_list *complaints);

/* The rest is shared by the readers of each form. */

enum text_form {
	TEXT_NONE,
	TEXT_SMI,
	TEXT_CSV,
	TEXT_CUPY,
	TEXT_COLLECT_ENV,
	TEXT_DEVICE_QUERY,
	TEXT_CONDA,
	TEXT_WORDS,
	TEXT_FORM_COUNT
};

/* One tool's output for one machine. */
struct passage {
	enum text_form form;
	struct driver by_number; /* `cuda` is 0 if no number was given */
	unsigned cuda; /* the user-mode driver's, where it is stated */
	bool has_gpus;
};

struct sighting {
	size_t passage;
	unsigned line;
	const char *name; /* or NULL */
	unsigned sm; /* 0 unless stated */
};

struct reading {
	VEC(struct passage) passages;
	VEC(struct sighting) sightings;
	unsigned line;
	struct index names; /* a fleet repeats a few names many times */
	VEC(const struct gpu *) gpu_of_name;
	struct machine *machine;
	complaint_list *complaints;
	struct arena arena;
};

/* Where a CSV file's header put each column, counting from 1; 0 for none. */
struct csv_columns {
	unsigned name, driver, capability, cuda;
};

struct passage *reading_start_passage(struct reading *reading, enum text_form form);
/* Adds a GPU to the latest passage. */
struct sighting *reading_add_gpu(struct reading *reading, const char *name);
/* NULL if the name is unknown or ambiguous. */
const struct gpu *reading_find_gpu(struct reading *reading, const char *name);
void reading_complain(struct reading *reading, const char *format, ...) PRINTF_LIKE(2);

/* Each tells whether the line was of its form. */
bool reading_take_fields(struct reading *reading, char *line);
bool reading_take_csv(struct reading *reading, char *line, struct csv_columns *columns);
