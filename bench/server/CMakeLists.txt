find_package(OpenSSL 3.0 REQUIRED)
add_executable(ebuckets-load link.c load.c recording.c reply.c template.c)
target_compile_definitions(ebuckets-load PRIVATE _GNU_SOURCE)
target_link_libraries(ebuckets-load PRIVATE OpenSSL::SSL)
