add_executable(ebuckets-load load.c reply.c template.c)
target_compile_definitions(ebuckets-load PRIVATE _GNU_SOURCE)
