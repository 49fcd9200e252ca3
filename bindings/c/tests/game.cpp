// What a game needs: its own structs, calls from its own threads, and random numbers that stay in step.

#include <cstddef>
#include <thread>

#include "harness.h"

struct Colour {
    uint8_t red, green;
};

struct Particle {
    const char *label;
    float position[3];
    Colour colour;
    double age;
};

static const char *const kernels = R"(
Colour = ti.types.struct(green=ti.u8)
Particle = ti.types.struct(age=ti.f64, position=ti.math.vec3, colour=Colour)
kept = Particle.field(shape=2)
height = ti.field(ti.i32, 64)

@ti.kernel
def age(particles: ti.types.ndarray(Particle), like: Particle):
    for i in particles:
        particles[i].age += like.age
        particles[i].position.y = i
        particles[i].colour.green += like.colour.green

@ti.kernel
def pile(ground: ti.template(), by: ti.i32):
    for i in ground:
        ground[i] += by

@ti.kernel
def slope(seen: ti.types.ndarray(ti.i32)) -> ti.i32:
    for i in seen:
        seen[i] = height[i]
    return height[63] - height[0]

@ti.kernel
def roll() -> ti.u32:
    return ti.random(ti.u32)

@ti.kernel
def sparkle() -> ti.f32:
    return ti.random()

@ti.kernel
def greet():
    print('hello')
)";

static FajinLayout particle_layout(bool with_red) {
    static const size_t three = 3;
    const FajinLayoutMember colour[] = {{"green", offsetof(Colour, green), FAJIN_U8, 0, nullptr, {}},
                                        {"red", offsetof(Colour, red), FAJIN_U8, 0, nullptr, {}}};
    FajinLayout inner, layout;
    OK(fajin_define_layout(sizeof(Colour), colour, with_red ? 2 : 1, &inner));
    const FajinLayoutMember members[] = {{"position", offsetof(Particle, position), FAJIN_F32, 1, &three, {}},
                                         {"colour", offsetof(Particle, colour), {}, 0, nullptr, inner},
                                         {"age", offsetof(Particle, age), FAJIN_F64, 0, nullptr, {}}};
    OK(fajin_define_layout(sizeof(Particle), members, 3, &layout));
    return layout;
}

static void structs_are_taken_where_they_lie() {
    Engine engine(kernels);
    const FajinLayout layout = particle_layout(true);
    EXPECT(particle_layout(true).id == layout.id);
    Particle particles[] = {{"a", {1, 2, 3}, {7, 1}, 0.5}, {"b", {4, 5, 6}, {8, 2}, 1.5}}, like{"", {}, {0, 10}, 2};
    const size_t two = 2;
    const FajinStructs all{particles, layout, 1, &two, nullptr, false}, one{&like, layout, 0, nullptr, nullptr, true};
    OK(engine.call("age", {fajin_structs(&all), fajin_structs(&one)}));
    const Particle &last = particles[1];
    EXPECT(last.age == 3.5 && last.position[1] == 1 && last.position[2] == 6);
    EXPECT(last.colour.red == 8 && last.colour.green == 12 && *last.label == 'b');

    Particle copies[2] = {};
    const FajinStructs target{copies, particle_layout(false), 1, &two, nullptr, false};
    OK(fajin_copy_structs_to_field(engine, engine.field("kept"), &all));
    OK(fajin_copy_structs_from_field(engine, engine.field("kept"), &target));
    EXPECT(copies[1].age == 3.5 && copies[1].colour.green == 12 && copies[1].colour.red == 0);

    FajinLayout wrong;
    const FajinLayoutMember single[] = {{"age", 0, FAJIN_F32, 0, nullptr, {}}, {"age", 2, FAJIN_F32, 0, nullptr, {}}};
    REFUSED(FAJIN_ERROR, "two members called `age`", fajin_define_layout(8, single, 2, &wrong));
    REFUSED(FAJIN_ERROR, "not aligned", fajin_define_layout(8, single + 1, 1, &wrong));
    REFUSED(FAJIN_ERROR, "lie outside", fajin_define_layout(2, single, 1, &wrong));
    OK(fajin_define_layout(4, single, 1, &wrong));
    const FajinStructs narrow{particles, wrong, 1, &two, nullptr, false}, unknown{particles, {}, 1, &two, nullptr, false};
    REFUSED(FAJIN_ERROR, "a member `age` of f32", engine.call("age", {fajin_structs(&narrow), fajin_structs(&one)}));
    REFUSED(FAJIN_BAD_HANDLE, "layout", engine.call("age", {fajin_structs(&unknown), fajin_structs(&one)}));
}

static void readers_never_see_half_of_a_write() {
    FajinBoundCall pile, slope;
    {
        Engine engine(kernels);
        const FajinValue piled[] = {fajin_field(engine.field("height")), fajin_int(1)};
        const FajinBuffer none{nullptr, FAJIN_I32, 1, &engine.result_count, nullptr, false};
        const FajinValue example = fajin_buffer(&none);
        engine.result_count = 0;
        OK(fajin_bind(engine, engine.kernel("pile"), piled, 2, &pile));
        OK(fajin_bind(engine, engine.kernel("slope"), &example, 1, &slope));
        const auto work = [&] {
            int32_t cells[64];
            const size_t count = 64;
            const FajinBuffer seen{cells, FAJIN_I32, 1, &count, nullptr, false};
            FajinValue argument = fajin_buffer(&seen), difference;
            for (int round = 0; round < 200; round++) {
                OK(fajin_call_bound(pile, piled, 2, nullptr, 0, nullptr));
                OK(fajin_call_bound(slope, &argument, 1, &difference, 1, nullptr));
                EXPECT(difference.as.integer == 0 && cells[0] == cells[63] && cells[0] > round);
            }
        };
        std::thread first(work), second(work);
        OK(engine.load(kernels));
        first.join(), second.join();
        int32_t cells[64];
        const size_t count = 64;
        const FajinBuffer all{cells, FAJIN_I32, 1, &count, nullptr, false};
        OK(fajin_copy_from_field(engine, engine.field("height"), &all));
        EXPECT(cells[17] == 400);
        REFUSED(FAJIN_ERROR, "bound with 2 arguments", fajin_call_bound(pile, piled, 1, nullptr, 0, nullptr));
    }
    REFUSED(FAJIN_ERROR, "has been dropped", fajin_call_bound(slope, nullptr, 0, nullptr, 0, nullptr));
    OK(fajin_unbind(pile));
    OK(fajin_unbind(slope));
    REFUSED(FAJIN_BAD_HANDLE, "unbound", fajin_call_bound(slope, nullptr, 0, nullptr, 0, nullptr));
}

static void a_callback_cannot_come_back_in() {
    static FajinEngine handle;
    static FajinBoundCall greet;
    static int prints = 0;
    FajinOptions options = default_options();
    options.print = [](void *, FajinStream, const char *, size_t) {
        REFUSED(FAJIN_BUSY, "at work", fajin_seed_random(handle, 1));
        REFUSED(FAJIN_BUSY, "at work", fajin_destroy_engine(handle));
        REFUSED(FAJIN_ERROR, "callback", fajin_call_bound(greet, nullptr, 0, nullptr, 0, nullptr));
        return ++prints > 0;
    };
    Engine engine(kernels, options);
    handle = engine;
    OK(fajin_bind(engine, engine.kernel("greet"), nullptr, 0, &greet));
    OK(fajin_call_bound(greet, nullptr, 0, nullptr, 0, nullptr));
    OK(engine.call("greet"));
    EXPECT(prints == 2);
    OK(fajin_unbind(greet));
}

static void each_kernel_has_its_own_random_numbers() {
    Engine engine(kernels);
    const auto roll = [&] { return OK(engine.call("roll")), engine.results[0].as.integer; };
    OK(fajin_seed_random(engine, 7));
    const int64_t first = roll(), second = roll();
    OK(fajin_seed_random(engine, 7));
    OK(engine.call("sparkle"));
    EXPECT(roll() == first);
    OK(engine.load(kernels));
    EXPECT(roll() == second && second != first);
}

int main() {
    structs_are_taken_where_they_lie();
    readers_never_see_half_of_a_write();
    a_callback_cannot_come_back_in();
    each_kernel_has_its_own_random_numbers();
}
