// Runs kernels on the application's own thread pool, and stops a runaway from another thread.

#include <fajin.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <iostream>
#include <mutex>
#include <stdexcept>
#include <thread>
#include <vector>

namespace {

const char *const kernels = R"(
import taichi as ti

@ti.kernel
def count_steps(steps: ti.types.ndarray(ti.i32, ndim=1)):
    for i in steps:
        n, taken = ti.i64(i + 1), 0
        while n != 1:
            n = n // 2 if n % 2 == 0 else 3 * n + 1
            taken += 1
        steps[i] = taken

def runaway():
    while True:
        pass
)";

int32_t steps_to_one(int64_t n) {
    int32_t taken = 0;
    for (; n != 1; taken++) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
    return taken;
}

void check(FajinStatus status) {
    if (status != FAJIN_OK) throw std::runtime_error(fajin_last_error()->report);
}

class ThreadPool {
public:
    explicit ThreadPool(size_t count) {
        while (threads_.size() < count) threads_.emplace_back([this] { serve(); });
    }

    ~ThreadPool() {
        {
            std::lock_guard<std::mutex> lock(mutex_);
            is_closing_ = true;
        }
        changed_.notify_all();
        for (std::thread &thread : threads_) thread.join();
    }

    void lend_to(FajinOptions &options) {
        options.threads = threads_.size() + 1;
        options.user_data = this;
        options.share_job = [](void *pool, FajinJob job, size_t count) {
            static_cast<ThreadPool *>(pool)->share(job, count);
        };
        options.spawn_job = [](void *pool, FajinJob job) { static_cast<ThreadPool *>(pool)->push(job); };
    }

    size_t loops_shared() const { return loops_shared_; }

private:
    // It need not wait: fajin does that for the runs that have started, and one that starts late does no harm.
    void share(FajinJob job, size_t count) {
        loops_shared_++;
        for (size_t others = 1; others < count; others++) push(job);
        fajin_run_job(job);
    }

    void push(FajinJob job) {
        std::lock_guard<std::mutex> lock(mutex_);
        queue_.push_back(job);
        changed_.notify_one();
    }

    void serve() {
        std::unique_lock<std::mutex> lock(mutex_);
        while (true) {
            changed_.wait(lock, [this] { return is_closing_ || !queue_.empty(); });
            if (is_closing_) return;
            const FajinJob job = queue_.front();
            queue_.pop_front();
            lock.unlock();
            fajin_run_job(job);
            lock.lock();
        }
    }

    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<FajinJob> queue_;
    bool is_closing_ = false;
    std::atomic<size_t> loops_shared_{0};
    std::vector<std::thread> threads_;
};

class Engine {
public:
    explicit Engine(const FajinOptions &options) { check(fajin_create_engine(&options, &handle_)); }
    ~Engine() { fajin_destroy_engine(handle_); }
    Engine(const Engine &) = delete;
    Engine &operator=(const Engine &) = delete;

    operator FajinEngine() const { return handle_; }

    FajinStatus call(const char *name, std::initializer_list<FajinValue> arguments) {
        FajinKernel kernel;
        check(fajin_find_kernel(handle_, name, &kernel));
        return fajin_call(handle_, kernel, arguments.begin(), arguments.size(), nullptr, 0, nullptr);
    }

private:
    FajinEngine handle_;
};

void run() {
    ThreadPool pool(3);
    FajinOptions options{};
    options.size = sizeof options;
    pool.lend_to(options);
    Engine engine(options);
    check(fajin_load(engine, "collatz.py", kernels));

    std::thread watchdog([&engine] {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        fajin_interrupt(engine);
    });
    const FajinStatus status = engine.call("runaway", {});
    watchdog.join();
    if (status != FAJIN_INTERRUPTED) throw std::runtime_error("the runaway was not interrupted");

    for (int frame = 0; frame < 10; frame++) {
        std::vector<int32_t> steps(20000, -1);
        const size_t count = steps.size();
        const FajinBuffer buffer{steps.data(), FAJIN_I32, 1, &count, nullptr, false};
        check(engine.call("count_steps", {fajin_buffer(&buffer)}));
        for (size_t i = 0; i < count; i++) {
            if (steps[i] != steps_to_one(i + 1)) throw std::runtime_error("the kernel miscounted");
        }
    }
    if (pool.loops_shared() == 0) throw std::runtime_error("the pool was not used");
    std::cout << "shared " << pool.loops_shared() << " loops with the pool\n";
}

}  // namespace

int main() try {
    run();
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
