# The Debian package. scripts/package configures this and runs CPack.
set(doc_dir ${CMAKE_INSTALL_DATADIR}/doc/ebuckets)
string(TIMESTAMP release_day "%Y-%m-%d" UTC)
string(TIMESTAMP release_time "%a, %d %b %Y %H:%M:%S +0000" UTC)

# Fills in NAME.in, and installs it compressed.
function(install_compressed template destination)
  get_filename_component(name ${template} NAME_WLE)
  configure_file(${template} ${name} @ONLY)
  execute_process(COMMAND gzip --best --no-name --force ${CMAKE_CURRENT_BINARY_DIR}/${name}
    COMMAND_ERROR_IS_FATAL ANY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.gz DESTINATION ${destination})
endfunction()

install_compressed(ebuckets-server.1.in ${CMAKE_INSTALL_MANDIR}/man1)
install_compressed(debian/changelog.in ${doc_dir})
install(FILES ebuckets.conf DESTINATION /etc/ebuckets)
install(FILES ebuckets.service DESTINATION lib/systemd/system)
install(FILES debian/lintian-overrides DESTINATION share/lintian/overrides RENAME ebuckets)
install(FILES ../LICENSE DESTINATION ${doc_dir} RENAME copyright)
install(FILES ../README.md ../CHANGELOG.md DESTINATION ${doc_dir})
install(DIRECTORY ../docs ../examples DESTINATION ${doc_dir} PATTERN CMakeLists.txt EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Redis-protocol server whose keys expire on time")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
"Every key, hash field and set member expires on time, in order and never
early. Redis clients work unchanged.

The package also has libebuckets, the index of deadlines inside the server,
and ontime, a module that brings exact expiry to Redis and Valkey.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_DEPENDS adduser)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS redis-tools)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles triggers postinst prerm postrm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/debian/)
# CPack's own list would complain of ontime.so, which is a plugin and has no soname.
set(shlibs ${CMAKE_CURRENT_BINARY_DIR}/shlibs)
file(WRITE ${shlibs} "libebuckets ${PROJECT_VERSION_MAJOR} ebuckets (>= ${PROJECT_VERSION})\n")
list(APPEND CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${shlibs})
include(CPack)
