#include "suite.h"

#include <stdio.h>
#include <string.h>

static struct suite {
    const char *name;
    const struct CMUnitTest *tests;
    size_t count;
} suites[64];
static size_t suite_count;

void suite_register(const char *name, const struct CMUnitTest *tests, size_t count)
{
    suites[suite_count++] = (struct suite){name, tests, count};
}

int main(int argc, char **argv)
{
    if (argc > 2)
        cmocka_set_test_filter(argv[2]);
    for (const struct suite *suite = suites; argc > 1 && suite < suites + suite_count; suite++)
        if (strcmp(suite->name, argv[1]) == 0)
            return _cmocka_run_group_tests(suite->name, suite->tests, suite->count, NULL, NULL) !=
                   0;
    fputs("usage: server_tests SUITE [TEST-PATTERN]\n", stderr);
    return 2;
}
