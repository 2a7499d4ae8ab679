/* A first program, valid as both C and C++. */
#include <ebuckets.h>
#include <stdio.h>

struct lease {
    const char *name;
    uint64_t expiry; /* lent to the index; starts as 0 */
};

static int on_expired(eItem item, void *ctx)
{
    (void)ctx;
    printf("%s expired\n", ((struct lease *)item)->name);
    return EB_CONTINUE;
}

int main(void)
{
    static EBucketsType type;
    type.metaOffset = offsetof(struct lease, expiry);
    struct lease a = {"a", 0}, b = {"b", 0};

    ebuckets *leases = ebCreate(&type);
    if (!leases || ebAdd(leases, &a, 2000) != EB_OK || ebAdd(leases, &b, 1000) != EB_OK)
        return 1;
    ebExpire(leases, 1500, on_expired, NULL);
    printf("next at %llu\n", (unsigned long long)ebNextExpire(leases));
    ebDestroy(leases);
    return 0;
}
