/* JSON as lua-cjson writes it, but with an object's keys in order, which that library cannot do. */
#pragma once

#include <lauxlib.h>
#include <stdbool.h>

struct json_style {
    int depth_max, precision;
    enum { INVALID_REFUSED, INVALID_AS_NULL, INVALID_WRITTEN } invalid_numbers;
    /* An array is sparse if its length is over both `safe_length` and `ratio` times its count. */
    double ratio, safe_length;
    bool sparse_as_object;
};

/* Replaces the value on top by its text. */
void json_encode_top(lua_State *lua, const struct json_style *style);
