#include "test.h"

static struct CMUnitTest tests[512];
static size_t test_count;

void test_register(const char *name, CMUnitTestFunction function)
{
	if (test_count == COUNT_OF(tests))
		abort();
	tests[test_count++] = (struct CMUnitTest){ .name = name, .test_func = function };
}

/* An argument is a pattern that picks tests by name. */
int main(int argc, char **argv)
{
	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	return _cmocka_run_group_tests("unit", tests, test_count, NULL, NULL) != 0;
}
