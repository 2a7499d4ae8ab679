add_library(ontime MODULE alarm.c audit.c cycle.c events.c fields.c foresight.c host.c inbox.c
  look.c module.c name.c nudge.c probe.c report.c reselect.c scan.c slots.c table.c tracker.c)
target_link_libraries(ontime PRIVATE ebuckets_static ebuckets_common)

math(EXPR version_number
  "${PROJECT_VERSION_MAJOR} * 10000 + ${PROJECT_VERSION_MINOR} * 100 + ${PROJECT_VERSION_PATCH}")
target_compile_definitions(ontime PRIVATE
  EBUCKETS_VERSION="${PROJECT_VERSION}" EBUCKETS_VERSION_NUMBER=${version_number})

# Hidden symbols keep it from binding to the host's, which has an ebuckets of its own.
set_target_properties(ontime PROPERTIES
  PREFIX "" C_VISIBILITY_PRESET hidden INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)

# A host refuses a module that is not executable, and on Debian CMake installs libraries that way.
install(TARGETS ontime LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/ebuckets
  PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
