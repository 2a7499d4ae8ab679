/* Lets each test file register itself with the one test program. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* The server has a `fail` of its own, and cmocka's fail_msg would call that. */
#undef fail
#undef fail_msg
#define fail_msg(...) (print_error(__VA_ARGS__), print_error("\n"), _fail(__FILE__, __LINE__))

void suite_register(const char *name, const struct CMUnitTest *tests, size_t count);

/* `name` is the file's, without test_. */
#define SUITE(name, ...)                                                                           \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        static const struct CMUnitTest tests[] = {__VA_ARGS__};                                    \
        suite_register(#name, tests, sizeof tests / sizeof *tests);                                \
    }
