/* Tells the compiler where the request path runs, which crosses every layer in small functions. */
#pragma once

/* Everything that this calls is inlined into it, down to the functions marked below. */
#define FLATTEN __attribute__((flatten))
#define NOINLINE __attribute__((noinline))
#define RARE __attribute__((cold, noinline))
/* For a rare call that rejoins a hot path, all of which RARE would make GCC take for cold. */
#define LIKELY(condition) __builtin_expect(condition, true)
