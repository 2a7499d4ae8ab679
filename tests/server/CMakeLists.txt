find_package(PkgConfig REQUIRED)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

add_compile_options(-Wno-missing-field-initializers)

# Each test_*.c is a suite, which SUITE(name) registers. They share one program, as linking the
# engine is the slow part.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(server_tests ${sources})
target_link_libraries(server_tests PRIVATE ebuckets_engine PkgConfig::CMOCKA)

file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.c)
foreach(file IN LISTS suites)
  string(REGEX REPLACE "^test_(.*)\\.c$" "\\1" suite ${file})
  add_test(NAME server.${suite} COMMAND server_tests ${suite})
endforeach()
