/* A user of release 1.0's library, beside that release's header. program.out is what it printed then. */
#include <stdio.h>

#include "fatscan.h"

static void print_verdict(const struct fatscan_verdict *verdict)
{
	printf("%s: %s %s\n", verdict->path, verdict->verdict, verdict->error ? verdict->error : "-");
	for (size_t i = 0; i < verdict->load_count; i++)
		printf("  %s\n", verdict->loads[i]->outcome);
	fatscan_verdict_free(verdict);
}

static void print_containers(struct fatscan_scan *scan, const struct fatscan_file *file)
{
	for (size_t i = 0; i < file->container_count; i++) {
		const struct fatscan_container *container = file->containers[i];
		const struct fatscan_kernel *const *kernels;
		size_t count = 0;

		fatscan_kernels(scan, container, &kernels, &count);
		printf("%s, %zu kernels:", container->origin, count);
		for (size_t j = 0; j < container->image_count; j++)
			printf(" %s", container->images[j]->arch);
		printf("\n");
	}
}

int main(int argc, char **argv)
{
	const struct fatscan_file *files[2];
	const struct fatscan_verdict *verdict;
	struct fatscan_target *target;

	if (argc != 3 || fatscan_target_parse("a100@550", NULL, NULL, 0, &target))
		return 2;
	for (int i = 0; i < 2; i++) {
		struct fatscan_scan *scan;

		if (fatscan_open(argv[i + 1], NULL, &scan) || fatscan_next(scan, &files[i], NULL) != 1 ||
		    fatscan_predict(files[i], target, &verdict))
			return 3;
		printf("%s %s %s\n", files[i]->format, files[i]->runtime, files[i]->driver_floor);
		print_containers(scan, files[i]);
		print_verdict(verdict);
		fatscan_close(scan);
	}
	if (fatscan_predict_set(files, 2, target, &verdict))
		return 3;
	print_verdict(verdict);
	return 0;
}
