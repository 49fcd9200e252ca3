// A frame loop: a kernel moves the positions inside the application's own structs, and is reloaded between frames.

#include <fajin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PARTICLES = 10000, FRAMES = 60 };

typedef struct Particle {
    const char *name;
    float position[3];
    int colour;
} Particle;

#define KERNELS(DIRECTION)                                                                     \
    "import taichi as ti\n"                                                                    \
    "frames = ti.field(ti.i32, shape=())\n"                                                    \
    "\n"                                                                                       \
    "@ti.kernel\n"                                                                             \
    "def step(positions: ti.types.ndarray(ti.math.vec3, ndim=1), time: ti.f32) -> ti.f32:\n"   \
    "    frames[None] += 1\n"                                                                  \
    "    highest = 0.0\n"                                                                      \
    "    for i in positions:\n"                                                                \
    "        positions[i] += " DIRECTION " * SPEED * time\n"                                   \
    "        ti.atomic_max(highest, positions[i].y)\n"                                         \
    "    return highest\n"

static void check(FajinStatus status) {
    if (status != FAJIN_OK) {
        fprintf(stderr, "%s\n", fajin_last_error()->report);
        exit(EXIT_FAILURE);
    }
}

static void expect(bool holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "expected %s\n", what);
        exit(EXIT_FAILURE);
    }
}

// Gives the height of the highest particle.
static double play(FajinEngine engine, FajinKernel step, const FajinValue arguments[2]) {
    FajinValue highest = {0};
    for (int frame = 0; frame < FRAMES; frame++) {
        check(fajin_set_deadline(engine, 30.0));
        check(fajin_call(engine, step, arguments, 2, &highest, 1, NULL));
    }
    return highest.as.real;
}

int main(void) {
    static Particle particles[PARTICLES];
    for (int i = 0; i < PARTICLES; i++) {
        particles[i] = (Particle){"spark", {0, (float)i, 0}, i};
    }

    FajinOptions options = {.size = sizeof options, .threads = 2, .max_memory = 64 << 20};
    FajinEngine engine;
    check(fajin_create_engine(&options, &engine));
    check(fajin_define_constant(engine, "SPEED", fajin_float(4.0)));
    check(fajin_load(engine, "particles.py", KERNELS("ti.math.vec3(0, 1, 0)")));

    FajinKernel step;
    check(fajin_find_kernel(engine, "step", &step));
    const size_t shape[] = {PARTICLES, 3};
    const ptrdiff_t strides[] = {sizeof(Particle), sizeof(float)};
    const FajinBuffer positions = {particles[0].position, FAJIN_F32, 2, shape, strides, false};
    const FajinValue arguments[] = {fajin_buffer(&positions), fajin_float(0.25)};
    check(fajin_warm_up(engine, step, arguments, 2));
    expect(play(engine, step, arguments) == PARTICLES - 1 + FRAMES, "the particles to rise");

    // A version with a mistake changes nothing, and says where the mistake is.
    const FajinStatus status = fajin_load(engine, "particles.py", KERNELS("ti.math.vec3(1, 0, 0))"));
    expect(status == FAJIN_ERROR, "a mistake to be refused");
    const FajinError *error = fajin_last_error();
    printf("%s:%zu: %s: %s\n", error->file, error->line, error->class_name, error->message);
    expect(strcmp(error->file, "particles.py") == 0 && error->line == 9, "the mistake's position");

    // A good one changes the code. The kernel's handle and the field's data stay.
    check(fajin_load(engine, "particles.py", KERNELS("ti.math.vec3(1, 0, 0)")));
    play(engine, step, arguments);
    for (int i = 0; i < PARTICLES; i++) {
        const float *position = particles[i].position;
        expect(position[0] == FRAMES && position[1] == i + FRAMES && position[2] == 0, "each particle to move");
        expect(particles[i].colour == i && strcmp(particles[i].name, "spark") == 0, "the other members to stay");
    }

    // A tensor is a field's own memory, and lasts until it is released.
    FajinField field;
    FajinTensor tensor;
    FajinBuffer frames;
    check(fajin_find_field(engine, "frames", &field));
    check(fajin_pin_field(engine, field, &tensor));
    check(fajin_destroy_engine(engine));
    check(fajin_tensor_buffer(tensor, &frames));
    expect(frames.scalar == FAJIN_I32 && *(int32_t *)frames.data == 2 * FRAMES, "every frame to be counted");
    check(fajin_release_tensor(tensor));

    printf("moved %d particles for %d frames\n", PARTICLES, 2 * FRAMES);
    return EXIT_SUCCESS;
}
