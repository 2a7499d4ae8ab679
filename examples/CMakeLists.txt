find_package(PkgConfig REQUIRED)
pkg_check_modules(EXAMPLE_UV REQUIRED IMPORTED_TARGET libuv)

add_executable(idle_timeouts idle_timeouts.c)
target_link_libraries(idle_timeouts ebuckets::static PkgConfig::EXAMPLE_UV)

add_executable(ttl_cache ttl_cache.c)
target_link_libraries(ttl_cache ebuckets::static)

add_test(NAME lib_examples COMMAND ${PROJECT_SOURCE_DIR}/tests/lib/examples.sh
  $<TARGET_FILE:ttl_cache> $<TARGET_FILE:idle_timeouts>)
set_tests_properties(lib_examples PROPERTIES TIMEOUT 60)

# tests/e2e/test_modules.py builds these again, as a user would.
foreach(name lease every)
  add_library(${name} MODULE modules/${name}.c)
  set_target_properties(${name} PROPERTIES PREFIX "")
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/server/plugin)
endforeach()
