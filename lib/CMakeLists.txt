set(EB_BUCKET_KEY_PRECISION 0 CACHE STRING "The finest bucket is 2^n ticks wide")
option(EB_WIDE_SLOTS "Store whole 64-bit item addresses, for tagged pointers" OFF)

function(add_ebuckets_library name kind)
  add_library(ebuckets_${name} ${kind}
    batch.c check.c crowd.c expire.c instance.c leaf.c outbox.c query.c relocate.c reshape.c
    schedule.c)
  add_library(ebuckets::${name} ALIAS ebuckets_${name})
  # The copy keeps the private headers off the include path of whoever links this.
  target_include_directories(ebuckets_${name} PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_compile_definitions(ebuckets_${name} PRIVATE
    EB_BUCKET_KEY_PRECISION=${EB_BUCKET_KEY_PRECISION} $<$<BOOL:${EB_WIDE_SLOTS}>:EB_WIDE_SLOTS>)
  set_target_properties(ebuckets_${name} PROPERTIES
    OUTPUT_NAME ebuckets EXPORT_NAME ${name}
    C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
endfunction()

configure_file(ebuckets.h include/ebuckets.h COPYONLY)

# Every symbol of the archive is hidden, so a plugin that links it never binds to its host's ebAdd.
add_ebuckets_library(static STATIC)

add_ebuckets_library(shared SHARED)
set_target_properties(ebuckets_shared PROPERTIES
  DEFINE_SYMBOL EB_BUILD_SHARED VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

include(${PROJECT_SOURCE_DIR}/cmake/InstallLibrary.cmake)
