#include "base/double.h"

#include "base/buffer.h"
#include "base/number.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>

/* ---- Reading ---- */

enum { FRACTION_BITS = 52, PLAIN_DIGITS_MAX = 19, SHORT_TEXT_MAX = 64 };

/* Digits with at most a point. If both they and the power of ten are exact, so is one division. */
static bool read_plain(struct bytes text, double *value)
{
    bool negative = text.len && text.data[0] == '-';
    struct bytes rest = bytes_from(text, negative || (text.len && text.data[0] == '+'));
    if (bytes_equal(rest, BYTES("inf"))) {
        *value = negative ? -INFINITY : INFINITY;
        return true;
    }
    if (!rest.len || rest.len > PLAIN_DIGITS_MAX)
        return false;
    uint64_t digits = 0, divisor = 0;
    for (size_t i = 0; i < rest.len; i++) {
        unsigned digit = (unsigned)(rest.data[i] - '0');
        if (digit <= 9) {
            digits = digits * 10 + digit;
            divisor *= 10;
        } else if (rest.data[i] == '.' && i && !divisor) {
            divisor = 1;
        } else {
            return false;
        }
    }
    double magnitude = divisor ? (double)digits / (double)divisor : (double)digits;
    *value = negative ? -magnitude : magnitude;
    return !divisor || digits >> (FRACTION_BITS + 1) == 0;
}

/* Returns whether all the text is a number. */
static bool read_any(struct bytes text, double *value, bool *out_of_range)
{
    char space[SHORT_TEXT_MAX], *end;
    struct buffer spill = {0};
    char *terminated = text.len < sizeof space ? space : buffer_reserve(&spill, text.len + 1);
    *(char *)mempcpy(terminated, text.data, text.len) = '\0';
    errno = 0;
    *value = strtod(terminated, &end);
    *out_of_range = errno == ERANGE && (isinf(*value) || *value == 0);
    bool is_whole = end == terminated + text.len;
    buffer_free(&spill);
    return is_whole && !isnan(*value);
}

bool bytes_to_double(struct bytes text, double *value)
{
    bool out_of_range;
    return read_plain(text, value) || (text.len && !isspace((unsigned char)text.data[0]) &&
                                       read_any(text, value, &out_of_range) && !out_of_range);
}

bool bytes_to_double_loosely(struct bytes text, double *value)
{
    bool out_of_range;
    return read_plain(text, value) || read_any(text, value, &out_of_range);
}

/* ---- Printing. The digits are those of Grisu2 (Loitsch, 2010), as Redis's are. They always read
 * back exactly but are not always the fewest, so a library that prints the fewest would differ:
 * 1e23 is 99999999999999990000000. ---- */

enum { FIRST_POWER = -308, POWER_STEP = 8, LEAST_EXPONENT = -1074, MOST_POINT = 60 };

/* The leading 64 bits, rounded, of every eighth power of ten from FIRST_POWER. */
static const uint64_t powers_of_ten[] = {
    0xe61acf033d1a45df, 0xab70fe17c79ac6ca, 0xff77b1fcbebcdc4f, 0xbe5691ef416bd60c,
    0x8dd01fad907ffc3c, 0xd3515c2831559a83, 0x9d71ac8fada6c9b5, 0xea9c227723ee8bcb,
    0xaecc49914078536d, 0x823c12795db6ce57, 0xc21094364dfb5637, 0x9096ea6f3848984f,
    0xd77485cb25823ac7, 0xa086cfcd97bf97f4, 0xef340a98172aace5, 0xb23867fb2a35b28e,
    0x84c8d4dfd2c63f3b, 0xc5dd44271ad3cdba, 0x936b9fcebb25c996, 0xdbac6c247d62a584,
    0xa3ab66580d5fdaf6, 0xf3e2f893dec3f126, 0xb5b5ada8aaff80b8, 0x87625f056c7c4a8b,
    0xc9bcff6034c13053, 0x964e858c91ba2655, 0xdff9772470297ebd, 0xa6dfbd9fb8e5b88f,
    0xf8a95fcf88747d94, 0xb94470938fa89bcf, 0x8a08f0f8bf0f156b, 0xcdb02555653131b6,
    0x993fe2c6d07b7fac, 0xe45c10c42a2b3b06, 0xaa242499697392d3, 0xfd87b5f28300ca0e,
    0xbce5086492111aeb, 0x8cbccc096f5088cc, 0xd1b71758e219652c, 0x9c40000000000000,
    0xe8d4a51000000000, 0xad78ebc5ac620000, 0x813f3978f8940984, 0xc097ce7bc90715b3,
    0x8f7e32ce7bea5c70, 0xd5d238a4abe98068, 0x9f4f2726179a2245, 0xed63a231d4c4fb27,
    0xb0de65388cc8ada8, 0x83c7088e1aab65db, 0xc45d1df942711d9a, 0x924d692ca61be758,
    0xda01ee641a708dea, 0xa26da3999aef774a, 0xf209787bb47d6b85, 0xb454e4a179dd1877,
    0x865b86925b9bc5c2, 0xc83553c5c8965d3d, 0x952ab45cfa97a0b3, 0xde469fbd99a05fe3,
    0xa59bc234db398c25, 0xf6c69a72a3989f5c, 0xb7dcbf5354e9bece, 0x88fcf317f22241e2,
    0xcc20ce9bd35c78a5, 0x98165af37b2153df, 0xe2a0b5dc971f303a, 0xa8d9d1535ce3b396,
    0xfb9b7cd9a4a7443c, 0xbb764c4ca7a44410, 0x8bab8eefb6409c1a, 0xd01fef10a657842c,
    0x9b10a4e5e9913129, 0xe7109bfba19c0c9d, 0xac2820d9623bf429, 0x80444b5e7aa7cf85,
    0xbf21e44003acdd2d, 0x8e679c2f5e44ff8f, 0xd433179d9c8cb841, 0x9e19db92b4e31ba9,
    0xeb96bf6ebadf77d9,
};

/* digits * 10^exponent */
struct decimal {
    uint64_t digits;
    int exponent;
};

/* The numbers that read back as one double, times 10^power, with `point` bits of fraction. */
struct interval {
    uint64_t top, width, top_to_value;
    int point, power;
};

static int floor_log2_of_power(int power)
{
    return power * 1741647 >> 19;
}

static uint64_t multiply(uint64_t a, uint64_t b)
{
    return (uint64_t)(((__uint128_t)a * b + ((uint64_t)1 << 63)) >> 64);
}

static struct interval interval_around(double magnitude)
{
    uint64_t bits = load_u64(&magnitude), hidden = (uint64_t)1 << FRACTION_BITS;
    int biased = (int)(bits >> FRACTION_BITS);
    uint64_t fraction = (bits & (hidden - 1)) | (biased ? hidden : 0);
    int shift = __builtin_clzll(fraction);
    int exponent = LEAST_EXPONENT + (biased ? biased - 1 : 0) - shift;
    uint64_t value = fraction << shift, half_step = (uint64_t)1 << (shift - 1);

    int index = ((int)(-(exponent + 87) * (M_LN2 / M_LN10)) - FIRST_POWER) / POWER_STEP, point;
    while ((point = -exponent - 1 - floor_log2_of_power(FIRST_POWER + index * POWER_STEP)) >
           MOST_POINT)
        index++;
    uint64_t scale = powers_of_ten[index], top = multiply(value + half_step, scale) - 1;
    uint64_t bottom = multiply(value - (half_step >> (fraction == hidden)), scale) + 1;
    return (struct interval){top, top - bottom, top - multiply(value, scale), point,
                             FIRST_POWER + index * POWER_STEP};
}

/* Cuts the interval's top at the coarsest decimal place that stays inside it. */
static struct decimal decimal_of(double magnitude)
{
    struct interval in = interval_around(magnitude);
    uint64_t unit = (uint64_t)1 << in.point, cut = in.top & (unit - 1);
    struct decimal decimal = {in.top >> in.point, -in.power};
    if (cut <= in.width) {
        for (; decimal.digits >= 10 && cut + decimal.digits % 10 * unit <= in.width; unit *= 10) {
            cut += decimal.digits % 10 * unit;
            decimal = (struct decimal){decimal.digits / 10, decimal.exponent + 1};
        }
    } else {
        do {
            cut *= 10;
            in.width *= 10;
            in.top_to_value *= 10;
            decimal =
                (struct decimal){decimal.digits * 10 + (cut >> in.point), decimal.exponent - 1};
            cut &= unit - 1;
        } while (cut >= in.width);
    }
    /* Then steps down for as long as that comes nearer to the value. */
    for (; cut < in.top_to_value && in.width - cut >= unit &&
           (cut + unit < in.top_to_value || in.top_to_value - cut > cut + unit - in.top_to_value);
         cut += unit)
        decimal.digits--;
    return decimal;
}

static char *put(char *at, const char *text, int len)
{
    return mempcpy(at, text, (size_t)len);
}

/* `whole` of the digits stand before the point. */
static char *put_with_point(char *at, const char *digits, int len, int whole)
{
    at = put(at, digits, whole);
    return whole < len ? put(put(at, ".", 1), digits + whole, len - whole) : at;
}

static char *put_decimal(char *at, struct decimal decimal)
{
    static const char zeroes[] = "0000000";
    char digits[I64_TEXT_MAX];
    int len = (int)format_i64(digits, (int64_t)decimal.digits).len, whole = len + decimal.exponent;
    if (decimal.exponent >= 0 && decimal.exponent < (int)sizeof zeroes)
        return put(put(at, digits, len), zeroes, decimal.exponent);
    if (decimal.exponent < 0 && (decimal.exponent > -7 || abs(whole - 1) < 4))
        return whole > 0 ? put_with_point(at, digits, len, whole)
                         : put(put(put(at, "0.", 2), zeroes, -whole), digits, len);
    at = put(put_with_point(at, digits, len, 1), whole > 0 ? "e+" : "e-", 2);
    return at + format_i64(at, abs(whole - 1)).len;
}

struct bytes format_double(char *space, double value)
{
    if (value == 0)
        return signbit(value) ? BYTES("-0") : BYTES("0");
    if (fabs(value) <= 0x1p62 && value == (double)(int64_t)value)
        return format_i64(space, (int64_t)value);
    if (isinf(value))
        return value < 0 ? BYTES("-inf") : BYTES("inf");
    space[0] = '-';
    char *end = put_decimal(space + (value < 0), decimal_of(fabs(value)));
    return (struct bytes){space, (size_t)(end - space)};
}
