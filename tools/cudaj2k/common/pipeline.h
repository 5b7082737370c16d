// A pipeline that is built element by element, so that no file name or title is ever parsed as a description.
#pragma once

#include <gst/gst.h>

#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "gst/common/gst_ptr.h"

namespace j2k::tool {

// A string property gets `value` verbatim. Any other is parsed from it, as by gst-launch-1.0.
struct PropertySetting {
  std::string name, value;
};
using PropertySettings = std::vector<PropertySetting>;

bool has_property(GstElement* element, const std::string& name);
// Throws UsageError for an unknown property or an invalid value.
void set_properties(GstElement* element, const PropertySettings& properties);

// Methods throw Error on failure. All pipelines of the process share one CUDA context. Callbacks run only during run().
class Pipeline {
 public:
  // It runs on the thread that calls run(), and returns whether it has handled the message.
  using MessageHandler = std::function<bool(GstMessage* message)>;
  // It runs on a streaming thread. If it throws, run() throws that exception.
  using Probe = std::function<GstPadProbeReturn(GstPad* pad, GstPadProbeInfo* info)>;

  Pipeline();
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  // The pipeline owns the returned element.
  GstElement* add_element(const char* factory_name, const PropertySettings& properties = {});
  // The pipeline owns the returned capsfilter. `caps` must not contain the user's text.
  GstElement* add_caps_filter(const std::string& caps);
  // Links each element to the next.
  static void link_elements(const std::vector<GstElement*>& elements);
  // Links `element` to the pad `pad_name` of `sink`, which is requested if it does not exist.
  static void link_to_pad(GstElement* element, GstElement* sink, const char* pad_name);
  void add_probe(GstPad* pad, GstPadProbeType type, Probe probe);
  // Adds `probe` to the static pad `pad_name` of `element`.
  void add_probe(GstElement* element, const char* pad_name, GstPadProbeType type, Probe probe);
  // Calls `callback` on a streaming thread for each pad that `element` adds. If it throws, run() throws that exception.
  void add_pad_callback(GstElement* element, std::function<void(GstPad* pad)> callback);

  // Connects `callback` to a signal of `element`. `Arguments` are the signal's own, after the instance. If it throws,
  // run() throws that exception.
  template <class Result, class... Arguments>
  void connect_signal(GstElement* element, const char* signal_name, std::function<Result(Arguments...)> callback) {
    struct Closure {
      Pipeline& pipeline;
      std::function<Result(Arguments...)> callback;

      static Result invoke(GstElement* /*element*/, Arguments... arguments, Closure* self) {
        return self->pipeline.call_or_fail([&] { return self->callback(arguments...); });
      }
      static void destroy(gpointer self, GClosure* /*closure*/) { delete static_cast<Closure*>(self); }
    };
    g_signal_connect_data(element, signal_name, G_CALLBACK(Closure::invoke), new Closure{*this, std::move(callback)},
                          Closure::destroy, GConnectFlags{});
  }

  // Returns the result of `function`. If it throws, passes the exception to fail() and returns zero.
  template <class Function>
  auto call_or_fail(const Function& function) noexcept {
    try {
      return function();
    } catch (...) {
      fail(std::current_exception());
      return decltype(function())();
    }
  }

  // Plays until EOS or finish(), and stops the pipeline. Throws if the user interrupts the program. Of the messages
  // that `on_message` does not handle, it throws errors and the warnings that report damage, and prints other warnings.
  void run(const MessageHandler& on_message = nullptr);
  // These make run() return, or throw `error`. They are thread-safe.
  void finish();
  void fail(const std::exception_ptr& error);

  GstElement* get_element() const { return pipeline_.get(); }

 private:
  void rethrow_failure();

  std::mutex mutex_;
  std::exception_ptr failure_;
  ObjectPtr<GstElement> pipeline_;
};

}  // namespace j2k::tool
