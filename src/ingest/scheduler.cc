#include "ingest/scheduler.h"

#include <chrono>
#include <deque>

#include "ingest/runner.h"

namespace varve::ingest {
namespace {

// With nothing to do, the ledger is read again after pauses that grow from the first to the second.
constexpr Duration kShortPause = 50 * kMillisecond;
constexpr Duration kLongPause = kSecond;

// Each claim is a durable write, so while claims follow closely, more tasks are claimed ahead.
constexpr Duration kClosely = 250 * kMillisecond;
constexpr size_t kMostAhead = 2048;

class Scheduler {
 public:
  explicit Scheduler(Schedule schedule)
      : schedule_(std::move(schedule)),
        traits_(schedule_.connector.traits()),
        limit_(traits_.threads != 0 ? traits_.threads : SIZE_MAX / 2),
        landing_(schedule_.coordinator, schedule_.dataset, [this] { wake(); }) {
    plan_after(schedule_.plan_in);
  }

  Status run() {
    Status status = direct();
    if (!status) schedule_.stop.request_stop();
    {
      const std::lock_guard lock(mutex_);
      closing_ = true;
      work_.notify_all();
    }
    threads_.clear();
    Status landed = landing_.flush();
    return landed ? status : landed;
  }

 private:
  Status direct() {
    for (Duration idle = kShortPause; !schedule_.stop.stop_requested();) {
      TRY(landing_.status());
      const bool completed = traits_.plan_on_completion && completed_.exchange(false);
      if (completed || steady_now() >= plan_at_) {
        if (completed) TRY(landing_.flush());
        plan_after(TRY(schedule_.coordinator.plan(schedule_.connector, false)));
      }
      if (TRY(feed()) > 0) {
        wait_for_news();
        idle = kShortPause;
        continue;
      }
      TRY(landing_.flush());
      const bool settled =
          TRY(schedule_.coordinator.catch_up(schedule_.subset)) == TaskCoordinator::Work::Finished;
      if (traits_.plan_on_completion && completed_) continue;
      if (settled && plan_at_ == kForever) break;
      sleep_unless_stopped(schedule_.stop.get_token(), std::min(idle, plan_at_ - steady_now()));
      idle = std::min(2 * idle, kLongPause);
    }
    return {};
  }

  void wait_for_news() {
    std::unique_lock lock(mutex_);
    const Duration pause = std::min(kLongPause, plan_at_ - steady_now());
    woken_.wait_for(lock, std::chrono::microseconds(pause), [this] { return news_; });
    news_ = false;
  }

  void plan_after(std::optional<Duration> span) {
    plan_at_ = span ? steady_now() + *span : kForever;
  }

  // Claims tasks if the threads are about to run out. It returns how many are queued or running.
  Result<size_t> feed() {
    std::unique_lock lock(mutex_);
    if (!is_running_low()) return busy();
    const bool closely = steady_now() - claimed_at_ < kClosely;
    if (traits_.short_tasks) ahead_ = closely ? std::min(2 * ahead_ + 1, kMostAhead) : ahead_ / 2;
    const size_t wanted = limit_ + ahead_ - busy();
    lock.unlock();
    const auto claims = TRY(schedule_.coordinator.claim(schedule_.subset, wanted));
    claimed_at_ = steady_now();
    lock.lock();
    queue_.append_range(claims);

    while (threads_.size() < std::min(limit_, busy()))
      threads_.push_back(start_thread([this](const auto&) { work(); }));
    work_.notify_all();
    return busy();
  }

  [[nodiscard]] size_t busy() const { return queue_.size() + running_; }
  [[nodiscard]] bool is_running_low() const { return busy() < limit_ + ahead_ / 2; }

  void work() {
    Runner runner(schedule_.dataset, schedule_.connector, landing_, schedule_.stop.get_token());
    std::unique_lock lock(mutex_);
    while (true) {
      work_.wait(lock, [this] { return closing_ || !queue_.empty(); });
      if (queue_.empty()) return;
      std::shared_ptr<Claim> claim = std::move(queue_.front());
      queue_.pop_front();
      ++running_;
      lock.unlock();

      const Result<tasks::State> state = runner.run(std::move(claim));
      if (!state) schedule_.stop.request_stop();
      if (state == tasks::State::Completed) completed_ = true;
      if (state != tasks::State::Pending && schedule_.progress) schedule_.progress(++ended_);

      lock.lock();
      --running_;
      if (!is_running_low()) continue;
      news_ = true;
      woken_.notify_one();
    }
  }

  void wake() {
    const std::lock_guard lock(mutex_);
    news_ = true;
    woken_.notify_one();
  }

  Schedule schedule_;
  Traits traits_;
  size_t limit_;
  Duration plan_at_ = kForever;
  Duration claimed_at_ = 0;
  std::atomic<bool> completed_ = false;  // Some task has completed since the last plan.
  std::atomic<uint64_t> ended_ = 0;

  std::mutex mutex_;
  std::condition_variable work_;
  std::condition_variable woken_;
  std::deque<std::shared_ptr<Claim>> queue_;
  size_t ahead_ = 0;
  size_t running_ = 0;
  bool news_ = false;
  bool closing_ = false;

  Landing landing_;
  std::vector<std::jthread> threads_;
};

}  // namespace

Status run_tasks(const Schedule& schedule) { return Scheduler(schedule).run(); }

}  // namespace varve::ingest
