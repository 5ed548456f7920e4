/* What a real driver said when it was handed a container (rule 32). */
#pragma once

enum trial_state { TRIAL_NOT_TRIED, TRIAL_ANSWERED, TRIAL_CRASHED, TRIAL_HUNG, TRIAL_STATE_COUNT };

struct trial {
	enum trial_state state;
	unsigned status; /* the driver's error code; 0 if it loaded */
	const char *log; /* the JIT compiler's, or NULL */
};
