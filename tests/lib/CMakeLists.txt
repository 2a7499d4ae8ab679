option(EBUCKETS_FUZZ "Link the fuzz targets with libFuzzer (Clang only)" OFF)

add_library(lib_test_support STATIC model.c script.c support.c)
target_link_libraries(lib_test_support PUBLIC ebuckets_static)
target_compile_definitions(lib_test_support PUBLIC
  $<TARGET_PROPERTY:ebuckets_static,COMPILE_DEFINITIONS>)

add_custom_target(lib_tests)
foreach(name api internals model)
  add_executable(lib_test_${name} test_${name}.c)
  target_link_libraries(lib_test_${name} lib_test_support)
  add_test(NAME lib_${name} COMMAND lib_test_${name})
  add_dependencies(lib_tests lib_test_${name})
endforeach()

# It is compiled in every build, so that it cannot rot.
add_library(lib_fuzz_target OBJECT fuzz.c)
target_link_libraries(lib_fuzz_target PUBLIC lib_test_support)
if(EBUCKETS_FUZZ)
  target_compile_options(ebuckets_static PRIVATE -fsanitize=fuzzer-no-link)
  add_executable(lib_fuzz)
  target_link_libraries(lib_fuzz lib_fuzz_target -fsanitize=fuzzer)
endif()
