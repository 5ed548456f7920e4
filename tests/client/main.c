/* library-client TARGET PATH: the library's answer, exit status and JSON, for comparing with the
 * tool's. */
#include <stdio.h>

#include "fatscan.h"

int main(int argc, char **argv)
{
	const struct fatscan_result *result;
	struct fatscan_job *job;

	if (argc != 3 || fatscan_job_new("scan", &job) || fatscan_job_set(job, "on", argv[1]) ||
	    fatscan_job_set(job, "json", NULL) || fatscan_job_add(job, argv[2]) ||
	    fatscan_job_run(job, &result))
		return 2;
	printf("%s %d\n%s", result->answers[0]->answer, result->exit_status, result->document);
	fatscan_job_free(job);
	return 0;
}
