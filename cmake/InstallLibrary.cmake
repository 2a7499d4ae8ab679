# Installs libebuckets with its header, its CMake package and its pkg-config file.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/ebuckets)
install(TARGETS ebuckets_static ebuckets_shared EXPORT ebuckets)
install(FILES ${PROJECT_SOURCE_DIR}/lib/ebuckets.h TYPE INCLUDE)
install(EXPORT ebuckets NAMESPACE ebuckets:: FILE ebuckets-config.cmake DESTINATION ${package_dir})

write_basic_package_version_file(ebuckets-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ebuckets-config-version.cmake DESTINATION ${package_dir})

# The paths are relative to the file, so `cmake --install --prefix` and a moved tree both work.
file(RELATIVE_PATH includedir_from_libdir
  ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/ebuckets.pc.in ebuckets.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ebuckets.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
