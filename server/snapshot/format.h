/* The numbers of RDB's encodings. docs/dump-format.md describes ours. */
#pragma once

enum rdb_version {
    RDB_FIRST_SUMMED = 5,
    RDB_REDIS_7_2 = 11, /* the last that Redis and Valkey share */
    RDB_REDIS_7_4 = 12,
    RDB_REDIS_8_8 = 14,
    RDB_VALKEY_9 = 80,
};

enum rdb_type {
    RDB_STRING = 0,
    RDB_LIST = 1,
    RDB_SET = 2,
    RDB_ZSET_TEXT_SCORES = 3,
    RDB_HASH = 4,
    RDB_ZSET = 5,
    RDB_MODULE_1 = 6,
    RDB_MODULE_2 = 7,
    RDB_HASH_ZIPMAP = 9,
    RDB_LIST_ZIPLIST = 10,
    RDB_SET_INTSET = 11,
    RDB_ZSET_ZIPLIST = 12,
    RDB_HASH_ZIPLIST = 13,
    RDB_LIST_OF_ZIPLISTS = 14,
    RDB_STREAM = 15,
    RDB_HASH_LISTPACK = 16,
    RDB_ZSET_LISTPACK = 17,
    RDB_LIST_OF_LISTPACKS = 18,
    RDB_STREAM_WITH_COUNTS = 19, /* each later stream type adds to the one before */
    RDB_SET_LISTPACK = 20,
    RDB_STREAM_WITH_ACTIVITY = 21,
    RDB_TIMED_HASH_EARLY = 22, /* Valkey has another layout under this number, and none above */
    RDB_TIMED_HASH_LISTPACK_EARLY = 23,
    RDB_TIMED_HASH = 24,
    RDB_TIMED_HASH_LISTPACK = 25,
    RDB_STREAM_WITH_PRODUCERS = 26,
    RDB_STREAM_WITH_NACKS = 27,
    RDB_ARRAY = 28,

    /* Ours. Redis's types count up from 0, and its opcodes down from 255. */
    RDB_TIMED_SET = 128,
    RDB_TIMED_ZSET = 129,
    RDB_ROUTE = 130, /* no key, and only in a file */
};

/* What may stand in a file in place of a type. */
enum rdb_opcode {
    RDB_KEY_METADATA = 243, /* in Valkey, a slot that is being imported */
    RDB_SLOT_SIZES = 244,
    RDB_FUNCTIONS = 245,
    RDB_FUNCTIONS_EARLY = 246,
    RDB_MODULE_DATA = 247,
    RDB_IDLE_SECONDS = 248,
    RDB_FREQUENCY = 249,
    RDB_NOTE = 250,
    RDB_DB_SIZES = 251,
    RDB_DEADLINE_MS = 252,
    RDB_DEADLINE_SECONDS = 253,
    RDB_SELECT_DB = 254,
    RDB_END = 255,
};

/* The first byte of a value of one of our types. */
enum { RDB_OWN_FORMAT = 1 };

/* The first byte of a length or a string. Below RDB_LENGTH_14, it is the length. */
enum {
    RDB_LENGTH_14 = 0x40,
    RDB_LENGTH_32 = 0x80,
    RDB_LENGTH_64 = 0x81,
    RDB_STRING_INT8 = 0xc0, /* the next two are for 16 and 32 bits */
    RDB_STRING_LZF = 0xc3,
};

/* What a node of RDB_LIST_OF_LISTPACKS is. */
enum { RDB_NODE_ELEMENT = 1, RDB_NODE_LISTPACK = 2 };

/* The flags of a stream's entry. */
enum { RDB_ENTRY_DELETED = 1, RDB_ENTRY_SAME_NAMES = 2 };

/* No word of a request is longer, so the store holds nothing longer. */
enum { RDB_STRING_MAX = 0x7fffffff };
