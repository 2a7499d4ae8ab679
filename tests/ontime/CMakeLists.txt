find_package(PkgConfig REQUIRED)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

set(module ${PROJECT_SOURCE_DIR}/ontime)
add_executable(ontime_test_table test_table.c ${module}/host.c ${module}/name.c ${module}/table.c)
target_include_directories(ontime_test_table PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(ontime_test_table PRIVATE $<TARGET_PROPERTY:ontime,COMPILE_DEFINITIONS>)
target_link_libraries(ontime_test_table PRIVATE PkgConfig::CMOCKA)
add_test(NAME ontime.table COMMAND ontime_test_table)
