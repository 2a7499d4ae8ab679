# Somebody else's project. packaging.sh copies it out of the checkout and builds it both ways.
cmake_minimum_required(VERSION 3.21)
project(consumer C)

if(FETCH_FROM)
  include(FetchContent)
  FetchContent_Declare(ebuckets GIT_REPOSITORY ${FETCH_FROM} GIT_TAG ${FETCH_TAG})
  FetchContent_MakeAvailable(ebuckets)
else()
  find_package(ebuckets 0.1 REQUIRED)
endif()

foreach(kind static shared)
  add_executable(with_${kind} main.c)
  target_link_libraries(with_${kind} ebuckets::${kind})
endforeach()
