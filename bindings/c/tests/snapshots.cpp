// Snapshots in memory, as bytes and as files, and the blocks that a host writes.

#include <map>

#include "harness.h"

static const char *const WORLD = R"(
rock, score = ti.field(ti.u8), ti.field(ti.i32, ())
blocks = ti.root.pointer(ti.ij, 8)
blocks.dense(ti.ij, 2).place(rock)
@ti.kernel
def step() -> ti.i32:
    score[None] += 1
    rock[ti.random(ti.u32) % 16, 0] = 1
    ti.deactivate(blocks, [1, 2])
    return ti.random(ti.i32)
)";

static uint64_t checksum_of(FajinEngine engine) {
    uint64_t checksum;
    OK(fajin_checksum(engine, &checksum));
    return checksum;
}

static void keep(void *text, const void *bytes, size_t size) {
    static_cast<std::string *>(text)->append(static_cast<const char *>(bytes), size);
}

static std::string cells_of(Engine &engine) {
    std::string cells;
    OK(fajin_for_each_block(engine, engine.field("rock"), [](void *text, const FajinBlock *block) {
        keep(text, block->numbers, block->number_count);
    }, &cells));
    return cells;
}

static void write_a_block(Engine &engine) {
    const int32_t origin[] = {2, 4};
    OK(fajin_write_block(engine, engine.field("rock"), 2, origin, FAJIN_U8, "abcd", 4));
}

static void a_block_is_written_whole_or_not_at_all() {
    Engine engine(WORLD);
    const FajinField rock = engine.field("rock");
    const int32_t inside[] = {2, 5}, corner[] = {0, 0};
    const float floats[4] = {};
    REFUSED(FAJIN_ERROR, "no block of `rock` starts at", fajin_write_block(engine, rock, 2, inside, FAJIN_U8, "abcd", 4));
    REFUSED(FAJIN_ERROR, "takes 4 numbers, not 3", fajin_write_block(engine, rock, 2, corner, FAJIN_U8, "abc", 3));
    REFUSED(FAJIN_ERROR, "holds u8", fajin_write_block(engine, rock, 2, corner, FAJIN_F32, floats, 4));
    REFUSED(FAJIN_BAD_ARGUMENT, "NULL", fajin_write_block(engine, rock, 2, corner, FAJIN_U8, nullptr, 4));
    write_a_block(engine);
    EXPECT(cells_of(engine) == "abcd");
}

static void a_rollback_repeats_a_frame_even_after_a_reload() {
    Engine engine(WORLD);
    FajinSnapshot snapshot;
    OK(fajin_create_snapshot(&snapshot));
    REFUSED(FAJIN_ERROR, "nothing has been saved", fajin_restore(engine, snapshot));
    write_a_block(engine);
    OK(fajin_save(engine, snapshot));
    const uint64_t before = checksum_of(engine);
    OK(engine.call("step"));
    const uint64_t after = checksum_of(engine);
    const int64_t drawn = engine.results[0].as.integer;

    OK(engine.load(std::string(WORLD) + "# edited"));
    OK(fajin_restore(engine, snapshot));
    EXPECT(before != after && checksum_of(engine) == before && cells_of(engine) == "abcd");
    OK(engine.call("step"));
    EXPECT(checksum_of(engine) == after && engine.results[0].as.integer == drawn);

    const FajinField score = engine.field("score");
    uint64_t saved, restored;
    OK(fajin_save_trees(engine, &score, 1, snapshot));
    OK(fajin_checksum_trees(engine, &score, 1, &saved));
    OK(engine.call("step"));
    write_a_block(engine);
    OK(fajin_restore(engine, snapshot));
    OK(fajin_checksum_trees(engine, &score, 1, &restored));
    EXPECT(restored == saved && cells_of(engine).find("abcd") != std::string::npos);

    OK(fajin_destroy_snapshot(snapshot));
    REFUSED(FAJIN_BAD_HANDLE, "destroyed", fajin_save(engine, snapshot));
}

using Files = std::map<std::string, std::string>;

static FajinFileResult access_file(void *disk, FajinFileAction action, const char *path, const void *bytes, size_t size,
                                   FajinReply reply) {
    Files &files = *static_cast<Files *>(disk);
    if (action == FAJIN_FILE_REPLACE) {
        files[path].assign(static_cast<const char *>(bytes), size);
        return FAJIN_FILE_DONE;
    }
    if (action != FAJIN_FILE_READ || !files.count(path)) return FAJIN_FILE_NOT_FOUND;
    OK(fajin_reply_bytes(reply, files[path].data(), files[path].size()));
    return FAJIN_FILE_DONE;
}

static void a_saved_game_goes_to_another_engine() {
    Files files;
    FajinOptions options = default_options();
    options.user_data = &files, options.access_file = access_file;
    Engine engine(WORLD, options), other(WORLD, options), changed("rock = ti.field(ti.u8, (16, 16))");
    FajinSnapshot snapshot, loaded;
    OK(fajin_create_snapshot(&snapshot));
    OK(fajin_create_snapshot(&loaded));
    write_a_block(engine);
    OK(fajin_save(engine, snapshot));
    std::string bytes, dropped;
    OK(fajin_snapshot_to_bytes(engine, snapshot, keep, &bytes));
    OK(fajin_write_snapshot(engine, snapshot, "game.npz"));
    EXPECT(files["game.npz"] == bytes);

    OK(fajin_read_snapshot(other, "game.npz", loaded));
    REFUSED(FAJIN_ERROR, "truncated", fajin_snapshot_from_bytes(other, bytes.data(), bytes.size() / 2, loaded));
    OK(fajin_restore(other, loaded));
    EXPECT(checksum_of(other) == checksum_of(engine));

    OK(fajin_snapshot_from_bytes(changed, bytes.data(), bytes.size(), loaded));
    REFUSED(FAJIN_ERROR, "does not fit", fajin_restore(changed, loaded));
    OK(fajin_restore_what_fits(changed, loaded, keep, &dropped));
    EXPECT(dropped == "the program has no field or ndarray named `score`");
    EXPECT(cells_of(changed).substr(3 * 16 + 4, 2) == "cd");
    OK(fajin_destroy_snapshot(snapshot));
    OK(fajin_destroy_snapshot(loaded));
}

int main() {
    a_block_is_written_whole_or_not_at_all();
    a_rollback_repeats_a_frame_even_after_a_reload();
    a_saved_game_goes_to_another_engine();
}
