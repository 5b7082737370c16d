// The GObject type around an element's C++ class.
#pragma once

#include <gst/video/video.h>

#include <concepts>
#include <memory>
#include <string_view>

#include "gst/common/codec_element_base.h"
#include "gst/common/error_reporting.h"
#include "gst/common/gst_ptr.h"
#include "gst/common/logging.h"

namespace j2k {

// `Element` has:
//   Base, BaseClass       its GStreamer base class's instance and class structures;
//   Properties, get_property_store(), and optionally apply_properties() and set_context(context), as in
//   ElementWithProperties.
// `Hooks::init_class(klass)` adds the pads, the metadata and the virtual functions.
template <class Element, class Hooks = Element>
class ObjectType {
 public:
  using Base = typename Element::Base;
  using BaseClass = typename Element::BaseClass;

  static GType register_type(GType parent_type, const char* name) {
    return g_type_register_static_simple(parent_type, name, sizeof(BaseClass), init_object_class, sizeof(Instance),
                                         init_instance, GTypeFlags{});
  }

  static Element& get_impl(gpointer instance) { return *static_cast<Instance*>(instance)->element; }
  static BaseClass& get_parent_class() { return *static_cast<BaseClass*>(parent_class_); }

  static void add_pad(BaseClass* klass, GstPadDirection direction, const CapsPtr& caps) {
    add_pad(klass, direction == GST_PAD_SRC ? "src" : "sink", direction, GST_PAD_ALWAYS, caps);
  }

  static void add_pad(BaseClass* klass, const char* name, GstPadDirection direction, GstPadPresence presence,
                      const CapsPtr& caps, GType pad_type = GST_TYPE_PAD) {
    gst_element_class_add_pad_template(
        GST_ELEMENT_CLASS(klass), gst_pad_template_new_with_gtype(name, direction, presence, caps.get(), pad_type));
    GST_MINI_OBJECT_FLAG_SET(caps.get(), GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  }

 private:
  using Store = PropertyStore<typename Element::Properties>;

  friend Hooks;
  ObjectType() = default;

  // Other elements have neither `stats` nor `collect-timings`.
  static constexpr bool kHasStats = std::derived_from<Element, CodecElementBase>;

  struct Instance {
    Base base;
    Element* element;
  };

  // In this function and the property functions only a small allocation can throw. That aborts, as it does in GLib.
  static void init_instance(GTypeInstance* instance, gpointer /*klass*/) noexcept {
    auto* self = reinterpret_cast<Instance*>(instance);
    self->element = std::make_unique<Element>(&self->base).release();
  }

  static void init_object_class(gpointer klass, gpointer /*data*/) noexcept {
    parent_class_ = g_type_class_peek_parent(klass);
    connect_object(G_OBJECT_CLASS(klass));
    if constexpr (requires(Element& element) { element.set_context(nullptr); }) {
      GST_ELEMENT_CLASS(klass)->set_context = [](GstElement* self, GstContext* context) {
        get_impl(self).set_context(context);
        GST_ELEMENT_CLASS(parent_class_)->set_context(self, context);
      };
    }
    Hooks::init_class(static_cast<BaseClass*>(klass));
  }

  static guint get_stats_property_id() { return Store::get_table().size() + 1; }

  static void connect_object(GObjectClass* klass) {
    klass->finalize = [](GObject* self) {
      delete &get_impl(self);
      G_OBJECT_CLASS(parent_class_)->finalize(self);
    };
    klass->set_property = [](GObject* self, guint id, const GValue* value, GParamSpec*) noexcept {
      get_impl(self).get_property_store().set_pending_value(id - 1, value);
    };
    klass->get_property = [](GObject* self, guint id, GValue* value, GParamSpec*) noexcept {
      if (id != get_stats_property_id()) {
        get_impl(self).get_property_store().get_pending_value(id - 1, value);
      } else if constexpr (kHasStats) {
        g_value_take_boxed(value, get_impl(self).make_stats_structure().release());
      }
    };
    // GObject calls this once when a g_object_set call has finished, so all values of that call take effect together.
    klass->dispatch_properties_changed = [](GObject* self, guint spec_count, GParamSpec** specs) noexcept {
      get_impl(self).get_property_store().commit_pending_values();
      if constexpr (requires(Element& element) { element.apply_properties(); }) get_impl(self).apply_properties();
      for (guint i = 0; i < spec_count; ++i) J2K_DEBUG(self, "committed property %s", specs[i]->name);
      G_OBJECT_CLASS(parent_class_)->dispatch_properties_changed(self, spec_count, specs);
    };
    guint id = 0;
    for (const auto& binding : Store::get_table()) {
      ++id;
      if (kHasStats || std::string_view(binding.spec->name) != "collect-timings")
        g_object_class_install_property(klass, id, binding.spec);
    }
    if (kHasStats) g_object_class_install_property(klass, get_stats_property_id(), CodecElementBase::make_stats_spec());
  }

  static inline gpointer parent_class_ = nullptr;
};

// `Element` derives from ElementWithProperties and has:
//   Base, BaseClass       GstVideoEncoder or GstVideoDecoder, and its class;
//   init_class(klass)     adds the pads, the metadata and the virtual functions that only this element has;
//   set_format(state), handle_frame(frame), which may throw.
template <class Element>
class ElementType : public ObjectType<Element, ElementType<Element>> {
  using Object = ObjectType<Element, ElementType>;
  friend Object;

 public:
  using Object::get_impl;
  using Object::get_parent_class;
  using typename Object::Base;
  using typename Object::BaseClass;

 private:
  static void init_class(BaseClass* klass) {
    connect_states(klass);
    connect_stream(klass);
    Element::init_class(klass);
  }

  template <void (CodecElementBase::*method)()>
  static gboolean call_method(Base* self) {
    return try_call(GST_ELEMENT_CAST(self), [&] { (get_impl(self).*method)(); });
  }

  static void connect_states(BaseClass* klass) {
    klass->open = call_method<&CodecElementBase::open>;
    klass->close = call_method<&CodecElementBase::close>;
    klass->start = call_method<&CodecElementBase::start>;
    klass->stop = call_method<&CodecElementBase::stop>;
  }

  static void connect_stream(BaseClass* klass) {
    klass->set_format = [](Base* self, GstVideoCodecState* state) -> gboolean {
      J2K_INFO(self, "input caps: %" GST_PTR_FORMAT, state->caps);
      return try_call(GST_ELEMENT_CAST(self),
                      [&] { get_impl(self).set_format(StatePtr(gst_video_codec_state_ref(state))); });
    };
    klass->handle_frame = [](Base* self, GstVideoCodecFrame* frame) {
      return call_and_post_errors(GST_ELEMENT_CAST(self), [&] { return get_impl(self).handle_frame(FramePtr(frame)); });
    };
    klass->finish = [](Base* self) {
      return call_and_post_errors(GST_ELEMENT_CAST(self), [&] { return get_impl(self).finish(); });
    };
    klass->sink_event = [](Base* self, GstEvent* event) {
      if (gst_event_type_get_flags(event->type) & GST_EVENT_TYPE_SERIALIZED)
        get_impl(self).prepare_for_sink_event(event);
      return get_parent_class().sink_event(self, event);
    };
    klass->sink_query = [](Base* self, GstQuery* query) -> gboolean {
      // Unlike events, serialised queries reach a stopped element. The pad's stream lock prevents a stop during the
      // query.
      const bool is_serialized = gst_query_type_get_flags(query->type) & GST_QUERY_TYPE_SERIALIZED;
      if (is_serialized && !gst_pad_is_active(self->sinkpad)) return FALSE;
      get_impl(self).prepare_for_sink_query(query);
      return get_impl(self).handle_sink_query(query) || get_parent_class().sink_query(self, query);
    };
    klass->src_query = [](Base* self, GstQuery* query) -> gboolean {
      return get_impl(self).handle_context_query(query) || get_parent_class().src_query(self, query);
    };
  }
};

}  // namespace j2k
