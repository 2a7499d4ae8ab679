# Each contender is a server module, so that all of them run on the peers' allocator.
add_library(index_workloads OBJECT host.c workloads.c)
target_compile_definitions(index_workloads PRIVATE _GNU_SOURCE)
target_link_libraries(index_workloads PUBLIC m ${CMAKE_DL_LIBS})
set_target_properties(index_workloads PROPERTIES
  C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)

add_custom_target(index_bench)
function(add_contender name source)
  add_library(index_${name} MODULE ${source})
  target_link_libraries(index_${name} PRIVATE index_workloads ${ARGN})
  set_target_properties(index_${name} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} C_VISIBILITY_PRESET hidden)
  add_dependencies(index_bench index_${name})
endfunction()

add_contender(ebuckets ebuckets.c ebuckets_static)
add_contender(accessors ebuckets.c ebuckets_static)
target_compile_definitions(index_accessors PRIVATE ACCESSORS)
add_contender(redis redis.c)
add_contender(valkey valkey.c)
add_contender(wheel wheel.c)
add_contender(libev libev.c -l:libev.a)
target_link_options(index_libev PRIVATE
  LINKER:--wrap=clock_gettime,--wrap=poll,--wrap=stderr,--exclude-libs=ALL)
