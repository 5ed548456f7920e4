/* The public library: its calls, and the layout that programs were compiled against. */
#include <pthread.h>

#include "fatscan.h"
#include "test.h"

static struct fatscan_scan *open_first(const char *path, const struct fatscan_file **ret)
{
	struct fatscan_scan *scan;

	assert_int_equal(fatscan_open(path, NULL, &scan), FATSCAN_OK);
	assert_int_equal(fatscan_next(scan, ret, NULL), 1);
	return scan;
}

static struct label predict(const struct fatscan_file *const *files, size_t count, const char *text,
			    const char *variable)
{
	const struct fatscan_verdict *verdict;
	struct fatscan_target *target;

	assert_int_equal(fatscan_target_parse(text, (const char *const[]){ variable, NULL }, NULL,
					      0, &target),
			 FATSCAN_OK);
	assert_int_equal(count == 1 ? fatscan_predict(*files, target, &verdict) :
				      fatscan_predict_set(files, count, target, &verdict),
			 FATSCAN_OK);
	fatscan_target_free(target);

	struct label words = label_printf("%s %s %zu", verdict->verdict, base_name(verdict->path),
					  verdict->load_count);
	fatscan_verdict_free(verdict);
	return words;
}

TEST(payloads_and_kernels_last_until_the_next_pull)
{
	const struct fatscan_file *file, *next;
	struct fatscan_scan *scan = open_first("testdata/nvcc/size-12.9.fatbin", &file);
	const struct fatscan_container *container = file->containers[0];
	const struct fatscan_kernel *const *kernels;
	const void *data;
	size_t count;

	assert_string_equal(container->images[0]->arch, "compute_70");
	assert_string_equal(container->images[0]->compression, "zstd");
	assert_int_equal(fatscan_payload(scan, container->images[0], &data, &count), FATSCAN_OK);
	assert_non_null(memmem(data, count, ".version 8.8", 12));
	assert_int_equal(fatscan_kernels(scan, container, &kernels, &count), FATSCAN_OK);
	assert_int_equal(count, 1);
	assert_string_equal(kernels[0]->name, "scale(float*, float)");
	assert_int_equal(fatscan_next(scan, &next, NULL), 0);
	assert_int_equal(fatscan_payload(scan, container->images[0], &data, &count),
			 FATSCAN_MISUSE);
	fatscan_close(scan);
	fatscan_file_free(file);
}

TEST(records_outlive_their_scan_and_are_judged_alone_or_together)
{
	const struct fatscan_file *files[2];

	fatscan_close(open_first("testdata/nvcc/libdemo-12.4.so", &files[0]));
	fatscan_close(open_first("testdata/nvcc/libgap-12.4.so", &files[1]));
	assert_string_equal(files[0]->driver_floor, "525");
	assert_string_equal(predict(files, 1, "h100@550", NULL).text, "native libdemo-12.4.so 3");
	assert_string_equal(predict(files, 1, "h100@550", "CUDA_FORCE_PTX_JIT=1").text,
			    "jit libdemo-12.4.so 3");
	assert_string_equal(predict(files, 2, "a100@550", NULL).text, "partial libgap-12.4.so 0");
	fatscan_file_free(files[0]);
	fatscan_file_free(files[1]);
}

TEST(what_cannot_be_read_is_a_problem_and_an_unknown_verdict)
{
	const struct fatscan_file *file;
	struct fatscan_scan *scan;

	assert_int_equal(fatscan_open_memory("cut",
					     "\x7f"
					     "ELF",
					     4, NULL, &scan),
			 FATSCAN_OK);
	assert_int_equal(fatscan_next(scan, &file, NULL), 1);
	assert_string_equal(file->problems[0]->kind, "truncated");
	assert_string_equal(predict(&file, 1, "h100", NULL).text, "unknown cut 0");
	fatscan_close(scan);
	fatscan_file_free(file);
}

TEST(misuse_is_refused)
{
	struct fatscan_options unknown_flag = { sizeof(unknown_flag), 1U << 30, 0 };
	struct fatscan_target *target;
	struct fatscan_scan *scan;
	char error[200];

	assert_int_equal(fatscan_open(NULL, NULL, &scan), FATSCAN_MISUSE);
	assert_int_equal(fatscan_open("x", &unknown_flag, &scan), FATSCAN_MISUSE);
	assert_int_equal(fatscan_open("x", &(struct fatscan_options){ 0 }, &scan), FATSCAN_MISUSE);
	assert_int_equal(fatscan_target_parse("h1000", NULL, error, sizeof(error), &target),
			 FATSCAN_UNREADABLE);
	assert_contains(error, "H100");
}

TEST(a_record_of_another_scan_is_refused)
{
	const struct fatscan_file *closed, *open;
	const void *data;
	size_t size;

	fatscan_close(open_first("testdata/nvcc/libdemo-12.4.so", &closed));

	struct fatscan_scan *scan = open_first("testdata/nvcc/libgap-12.4.so", &open);
	assert_int_equal(fatscan_payload(scan, closed->containers[1]->images[0], &data, &size),
			 FATSCAN_MISUSE);
	fatscan_close(scan);
	fatscan_file_free(closed);
	fatscan_file_free(open);
}

static void *count_kernels(void *bytes)
{
	const struct text *input = bytes;
	const struct fatscan_kernel *const *kernels;
	const struct fatscan_file *file;
	struct fatscan_scan *scan;
	size_t count = 0;

	if (fatscan_open_memory("deep", input->data, input->size, NULL, &scan) ||
	    fatscan_next(scan, &file, NULL) != 1)
		return NULL;
	fatscan_kernels(scan, file->containers[0], &kernels, &count);
	fatscan_close(scan);
	fatscan_file_free(file);
	return count == 1 ? bytes : NULL;
}

TEST(a_deeply_nested_name_is_demangled_on_a_small_stack)
{
	SCOPED(text_deinit) struct text words = { 0 };
	SCOPED(text_deinit) struct text bytes = { 0 };
	pthread_attr_t small;
	pthread_t thread;
	void *result;

	text_printf(&words, "kernel=_Z1f");
	for (int i = 0; i < 900; i++)
		text_printf(&words, "P");
	text_printf(&words, "i sm_80");
	write_containers(words.data, &bytes);
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 256 * KIB);
	assert_int_equal(pthread_create(&thread, &small, count_kernels, &bytes), 0);
	pthread_join(thread, &result);
	assert_non_null(result);
}

TEST(a_job_gives_causes_and_fixes_as_records)
{
	const struct fatscan_result *result;
	struct fatscan_job *job;

	assert_int_equal(fatscan_job_new("scan", &job), FATSCAN_OK);
	assert_int_equal(fatscan_job_set(job, "stirct", NULL), FATSCAN_USAGE);
	assert_contains(fatscan_job_error(job), "strict");
	assert_int_equal(fatscan_job_set(job, "on", "v100@470"), FATSCAN_OK);
	assert_int_equal(fatscan_job_add(job, "testdata/nvcc/default-12.0.o"), FATSCAN_OK);
	assert_int_equal(fatscan_job_run(job, &result), FATSCAN_OK);
	assert_int_equal(result->exit_status, 1);
	assert_contains(result->document, result->answers[0]->causes[0]->fixes[0]->message);
	assert_string_equal(result->answers[0]->causes[0]->fixes[0]->first_driver, "525");
	assert_string_equal(result->answers[0]->causes[0]->fixes[0]->last_driver, "580");
	assert_int_equal(fatscan_job_run(job, &result), FATSCAN_MISUSE);
	fatscan_job_free(job);

	assert_int_equal(fatscan_job_new("check", &job), FATSCAN_OK);
	assert_int_equal(fatscan_job_add(job, "testdata/nvcc"), FATSCAN_OK);
	fatscan_job_cancel(job);
	assert_int_equal(fatscan_job_run(job, &result), FATSCAN_CANCELLED);
	fatscan_job_free(job);
}

#define AT(record, field, offset) assert_int_equal(offsetof(struct fatscan_##record, field), offset)

/* Released offsets on 64-bit machines. A new field adds a line, and no line ever changes. */
TEST(record_layouts_are_those_of_the_first_release)
{
	AT(options, struct_size, 0);
	AT(options, flags, 8);
	AT(options, threads, 12);
	AT(image, struct_size, 0);
	AT(image, kind, 8);
	AT(image, arch, 16);
	AT(image, ptx_isa, 24);
	AT(image, toolkit, 32);
	AT(image, compression, 40);
	AT(image, options, 48);
	AT(image, identifier, 56);
	AT(image, stored_size, 64);
	AT(image, unpacked_size, 72);
	AT(image, toolkit_inferred, 80);
	AT(image, debug, 84);
	AT(container, struct_size, 0);
	AT(container, origin, 8);
	AT(container, section, 16);
	AT(container, member, 24);
	AT(container, source, 32);
	AT(container, offset, 40);
	AT(container, size, 48);
	AT(container, images, 56);
	AT(container, image_count, 64);
	AT(container, has_kernels, 72);
	AT(container, device_link, 76);
	AT(problem, struct_size, 0);
	AT(problem, kind, 8);
	AT(problem, message, 16);
	AT(file, struct_size, 0);
	AT(file, path, 8);
	AT(file, format, 16);
	AT(file, host_arch, 24);
	AT(file, runtime, 32);
	AT(file, driver_floor, 40);
	AT(file, size, 48);
	AT(file, containers, 56);
	AT(file, container_count, 64);
	AT(file, problems, 72);
	AT(file, problem_count, 80);
	AT(claim, struct_size, 0);
	AT(claim, kind, 8);
	AT(claim, text, 16);
	AT(package, struct_size, 0);
	AT(package, path, 8);
	AT(package, format, 16);
	AT(package, name, 24);
	AT(package, version, 32);
	AT(package, claims, 40);
	AT(package, claim_count, 48);
	AT(kernel, struct_size, 0);
	AT(kernel, symbol, 8);
	AT(kernel, name, 16);
	AT(load, struct_size, 0);
	AT(load, outcome, 8);
	AT(load, reason, 16);
	AT(load, error, 24);
	AT(load, image, 32);
	AT(verdict, struct_size, 0);
	AT(verdict, verdict, 8);
	AT(verdict, error, 16);
	AT(verdict, reason, 24);
	AT(verdict, assumption, 32);
	AT(verdict, fix_driver, 40);
	AT(verdict, path, 48);
	AT(verdict, loads, 56);
	AT(verdict, load_count, 64);
}
