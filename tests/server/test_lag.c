#include "suite.h"

#include "common/lag.h"

static void percentiles_go_by_rank(void **state)
{
    (void)state;
    struct lag lag = {0};
    assert_int_equal(lag_percentile(&lag, 50), 0);
    lag_record(&lag, 7, 99);
    lag_record(&lag, 40, 1);
    lag_record(&lag, 5000, 0);
    assert_int_equal(lag_percentile(&lag, 99), 7);
    assert_int_equal(lag_max(&lag), 40);
    lag_record(&lag, 40, 1);
    assert_int_equal(lag_percentile(&lag, 50), 7);
    assert_int_equal(lag_percentile(&lag, 99), 40);
    lag_reset(&lag);
    assert_int_equal(lag_percentile(&lag, 99), 0);
    assert_int_equal(lag_max(&lag), 0);
}

static void a_percentile_is_never_low_and_at_most_a_step_high(void **state)
{
    (void)state;
    for (uint64_t us = 0; us < UINT64_MAX / 2; us += us / 37 + 1) {
        struct lag lag = {0};
        lag_record(&lag, us, 1);
        lag_record(&lag, UINT64_MAX, 1);
        assert_in_range(lag_percentile(&lag, 50), us, us + us / 32);
        assert_int_equal(lag_percentile(&lag, 100), UINT64_MAX);
    }
}

static void a_removal_is_recent_for_one_to_two_minutes(void **state)
{
    (void)state;
    const uint64_t second = 1000000;
    for (uint64_t then = 600 * second; then < 720 * second; then += 17 * second) {
        struct recent_lag recent = {0};
        recent_lag_record(&recent, then, then / 1000 - 3, 1);
        assert_int_equal(lag_max(recent_lag_at(&recent, then)), 3000);
        assert_int_equal(lag_max(recent_lag_at(&recent, then + 60 * second)), 3000);
        assert_int_equal(lag_max(recent_lag_at(&recent, then + 120 * second)), 0);
    }
}

SUITE(lag, cmocka_unit_test(a_removal_is_recent_for_one_to_two_minutes),
      cmocka_unit_test(percentiles_go_by_rank),
      cmocka_unit_test(a_percentile_is_never_low_and_at_most_a_step_high))
