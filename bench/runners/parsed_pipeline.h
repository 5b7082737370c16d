// A pipeline that is made from a description in gst-launch syntax, and the messages on its bus.
#pragma once

#include <gst/gst.h>

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "bench/runners/runner.h"
#include "gst/common/gst_ptr.h"

namespace j2k::bench {

// Methods throw Error on failure; the constructor uses ErrorCode::unsupported for a missing element. The destructor
// stops the pipeline, so declare this object after everything that the pipeline's callbacks use.
class ParsedPipeline {
 public:
  // The cudaj2k elements use the CUDA backend and the benchmark's context if `uses_gpu`, and the CPU backend otherwise.
  ParsedPipeline(const std::string& description, bool uses_gpu);

  GstBin* get_bin() const { return GST_BIN(pipeline_.get()); }
  ObjectPtr<GstElement> get_element(const char* name) const;
  void start();
  bool has_reached_eos() const { return has_reached_eos_; }

  // Evaluates `predicate` after each message and each notify_waiter(). Throws `timeout_message` after `timeout`.
  void wait_until(const std::function<bool()>& predicate, Seconds timeout, const std::string& timeout_message);
  void notify_waiter();
  // An error or warning from the bus takes precedence over `fallback_message`.
  [[noreturn]] void throw_error(const std::string& fallback_message);

 private:
  static GstBusSyncReply on_message(GstBus* bus, GstMessage* message, gpointer data);

  std::mutex mutex_;
  std::condition_variable state_changed_;
  std::optional<Error> error_;
  std::atomic<bool> has_reached_eos_ = false;
  // Declared last, so that the pipeline stops before the members that its callbacks use are destroyed.
  std::shared_ptr<GstElement> pipeline_;
};

}  // namespace j2k::bench
