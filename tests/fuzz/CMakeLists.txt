# Each fuzz_NAME.c is a target for scripts/fuzz. All are compiled in every build, so that none rots.
add_compile_options(-Wno-missing-field-initializers -UNDEBUG)

file(GLOB sim_sources CONFIGURE_DEPENDS ../server/sim*.c)
add_library(fuzz_support OBJECT data.c harness.c requests.c ${sim_sources})
target_include_directories(fuzz_support PUBLIC ../server)
find_package(PkgConfig REQUIRED)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
target_link_libraries(fuzz_support PUBLIC ebuckets_engine PkgConfig::CMOCKA)

if(EBUCKETS_FUZZ)
  target_compile_options(ebuckets_engine PRIVATE -fsanitize=fuzzer-no-link)
endif()

file(GLOB targets CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} fuzz_*.c)
foreach(file IN LISTS targets)
  get_filename_component(name ${file} NAME_WE)
  add_library(${name}_target OBJECT ${file})
  target_link_libraries(${name}_target PUBLIC fuzz_support)
  if(EBUCKETS_FUZZ)
    add_executable(${name})
    target_link_libraries(${name} ${name}_target fuzz_support ebuckets_engine -fsanitize=fuzzer)
  endif()
endforeach()
