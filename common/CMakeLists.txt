# What the server and the ontime module both need.
add_library(ebuckets_common STATIC EXCLUDE_FROM_ALL lag.c)
target_include_directories(ebuckets_common PUBLIC ${PROJECT_SOURCE_DIR})
set_target_properties(ebuckets_common PROPERTIES
  C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
