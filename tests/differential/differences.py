"""Every intended difference from Redis 8.8."""


def is_avoided(words):
    return False


def overlook_differences(words, outcome):
    return outcome
