find_package(PkgConfig REQUIRED)
pkg_check_modules(ENGINE_LIBS REQUIRED IMPORTED_TARGET
  libsodium libxxhash libcrypto luajit>=2.1 liblzf libisal)
# Its pkg-config file would bring in Lua 5.1 itself.
find_library(LUA_CJSON lua5.1-cjson REQUIRED)
pkg_check_modules(LIBUV REQUIRED IMPORTED_TARGET libuv>=1.44)
pkg_check_modules(LIBSSL REQUIRED IMPORTED_TARGET libssl>=3.0)

# The checks are cheap, and a stop is better than wrong data.
add_compile_options(-UNDEBUG -Wno-missing-field-initializers)

# Of os/ it has only the allocator, so that tests can run it on a simulated host.
file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS
  base/*.c ds/*.c resp/*.c store/*.c snapshot/*.c engine/*.c commands/*.c script/*.c
  plugin/*.c)
add_library(ebuckets_engine OBJECT ${engine_sources} os/allocator_pages.c)
target_include_directories(ebuckets_engine PUBLIC .)
target_compile_definitions(ebuckets_engine PUBLIC
  _GNU_SOURCE EBUCKETS_VERSION="${PROJECT_VERSION}")
target_link_libraries(ebuckets_engine PUBLIC ebuckets_static ${LUA_CJSON} PkgConfig::ENGINE_LIBS m)
target_link_libraries(ebuckets_engine PUBLIC ebuckets_common)

file(GLOB os_sources CONFIGURE_DEPENDS os/*.c)
list(FILTER os_sources EXCLUDE REGEX "/allocator_[a-z]+\\.c$")
add_executable(ebuckets-server ${os_sources})
target_link_libraries(ebuckets-server PRIVATE ebuckets_engine PkgConfig::LIBUV PkgConfig::LIBSSL
  ${CMAKE_DL_LIBS})

if(EBUCKETS_SANITIZE)
  target_sources(ebuckets_engine PRIVATE os/allocator_sanitizer.c)
else()
  pkg_check_modules(JEMALLOC REQUIRED IMPORTED_TARGET jemalloc)
  target_sources(ebuckets_engine PRIVATE os/allocator_jemalloc.c)
  target_link_libraries(ebuckets_engine PUBLIC PkgConfig::JEMALLOC)
  # The request path crosses every layer in small functions.
  set_target_properties(ebuckets_engine ebuckets-server PROPERTIES
    INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)
  # GCC flattens no call to an inline function whose copies it has folded into one.
  target_compile_options(ebuckets_engine PUBLIC
    -fno-plt $<$<C_COMPILER_ID:GNU>:-fno-ipa-icf>)
endif()

install(TARGETS ebuckets-server)
install(FILES plugin/ebuckets_module.h TYPE INCLUDE)
