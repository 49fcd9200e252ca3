// A warm call allocates nothing, on any thread. It counts by standing in front of glibc's allocator.

#include <atomic>
#include <cerrno>

#include "harness.h"

static std::atomic<size_t> allocations{0};

extern "C" {
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

void *malloc(size_t size) noexcept { return allocations++, __libc_malloc(size); }
void *calloc(size_t count, size_t size) noexcept { return allocations++, __libc_calloc(count, size); }
void *realloc(void *old, size_t size) noexcept { return allocations++, __libc_realloc(old, size); }
int posix_memalign(void **place, size_t alignment, size_t size) noexcept {
    allocations++;
    return (*place = __libc_memalign(alignment, size)) ? 0 : ENOMEM;
}
}

static void warm_calls_allocate_nothing(const FajinOptions &options) {
    Engine engine(R"(
weights = ti.field(ti.f32, 4)
@ti.kernel
def lift(positions: ti.types.ndarray(ti.math.vec3), by: ti.math.vec3, scale: ti.f32,
         extra: ti.template()) -> ti.math.vec2:
    total = 0.0
    for i in positions:
        positions[i] += by * scale + extra[i % 4]
        total += positions[i].y
    return [total, scale]
)", options);
    const FajinKernel lift = engine.kernel("lift");
    const size_t shape[] = {100000, 3};
    std::vector<float> cells(shape[0] * shape[1]);
    float up[] = {0, 1, 0};
    const FajinBuffer positions{cells.data(), FAJIN_F32, 2, shape, nullptr, false};
    const FajinBuffer by{up, FAJIN_F32, 1, &shape[1], nullptr, true};
    const FajinValue arguments[] = {fajin_buffer(&positions), fajin_buffer(&by), fajin_float(2),
                                    fajin_field(engine.field("weights"))};

    const size_t cold = allocations;
    OK(fajin_warm_up(engine, lift, arguments, 4));
    const size_t warm = allocations;
    EXPECT(warm > cold);
    for (int frame = 0; frame < 100; frame++) OK(fajin_call(engine, lift, arguments, 4, engine.results, 2, nullptr));
    EXPECT(allocations == warm);
    EXPECT(cells[1] == 200 && engine.results[1].as.real == 2);
}

int main() {
    FajinOptions options = default_options();
    for (const size_t threads : {1, 3}) {
        for (const FajinTier tier : {FAJIN_TIER_AUTO, FAJIN_TIER_INTERPRETER, FAJIN_TIER_JIT}) {
            options.threads = threads, options.tier = tier;
            warm_calls_allocate_nothing(options);
        }
    }
    options.share_job = [](void *, FajinJob job, size_t) { OK(fajin_run_job(job)); };
    options.spawn_job = [](void *, FajinJob job) { OK(fajin_run_job(job)); };
    warm_calls_allocate_nothing(options);
}
