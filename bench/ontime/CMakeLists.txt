set(module ${PROJECT_SOURCE_DIR}/ontime)
add_library(ontime-floor MODULE
  floor.c ${module}/alarm.c ${module}/foresight.c ${module}/host.c ${module}/look.c)
target_link_libraries(ontime-floor PRIVATE ebuckets_static ebuckets_common)
target_compile_definitions(ontime-floor PRIVATE $<TARGET_PROPERTY:ontime,COMPILE_DEFINITIONS>)
target_link_options(ontime-floor PRIVATE -Wl,-Bsymbolic)
set_target_properties(ontime-floor PROPERTIES PREFIX "" INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)
