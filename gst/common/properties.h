// GObject properties that are stored in a typed struct and read as one snapshot.
//
// To add a property, add a member to the element's struct and a row to its `make_table`. The row's GParamSpec has the
// name, the range and the default.
#pragma once

#include <gst/gst.h>

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <mutex>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "codec/api/encoder_settings.h"

namespace j2k {

// Each is named for the highest state in which a new value takes effect.
inline constexpr auto kMutableInNull = static_cast<GParamFlags>(G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS);
inline constexpr auto kMutableInReady = static_cast<GParamFlags>(kMutableInNull | GST_PARAM_MUTABLE_READY);
inline constexpr auto kMutableInPlaying = static_cast<GParamFlags>(kMutableInNull | GST_PARAM_MUTABLE_PLAYING);

template <class Enum>
struct EnumChoice {
  Enum value;
  const char* nick;
  const char* description;
};

// Returns a spec whose default is the first choice. Each `Enum` is registered once, as `type_name`.
template <class Enum>
GParamSpec* make_enum_spec(const char* name, const char* nick, const char* blurb, const char* type_name,
                           std::initializer_list<EnumChoice<Enum>> choices, GParamFlags flags) {
  static const GType type = [&] {
    auto* values = g_new0(GEnumValue, choices.size() + 1);  // The type system keeps this array.
    GEnumValue* next = values;
    for (const EnumChoice<Enum>& choice : choices)
      *next++ = {static_cast<int>(choice.value), choice.description, choice.nick};
    return g_enum_register_static(type_name, values);
  }();
  return g_param_spec_enum(name, nick, blurb, type, static_cast<int>(choices.begin()->value), flags);
}

// Converts between a member of type `T` and a GValue.
template <class T>
struct ValueTraits;

template <class T, GType type, auto get_value, auto set_value>
struct ScalarValueTraits {
  static GType get_type() { return type; }
  static T read_value(const GValue* value) { return static_cast<T>(get_value(value)); }
  static void write_value(GValue* value, T member) {
    set_value(value, static_cast<decltype(get_value(value))>(member));
  }
};

template <>
struct ValueTraits<bool> : ScalarValueTraits<bool, G_TYPE_BOOLEAN, g_value_get_boolean, g_value_set_boolean> {};
template <>
struct ValueTraits<int> : ScalarValueTraits<int, G_TYPE_INT, g_value_get_int, g_value_set_int> {};
template <>
struct ValueTraits<unsigned> : ScalarValueTraits<unsigned, G_TYPE_UINT, g_value_get_uint, g_value_set_uint> {};
template <>
struct ValueTraits<int64_t> : ScalarValueTraits<int64_t, G_TYPE_INT64, g_value_get_int64, g_value_set_int64> {};
template <>
struct ValueTraits<uint64_t> : ScalarValueTraits<uint64_t, G_TYPE_UINT64, g_value_get_uint64, g_value_set_uint64> {};
template <>
struct ValueTraits<double> : ScalarValueTraits<double, G_TYPE_DOUBLE, g_value_get_double, g_value_set_double> {};
template <class Enum>
  requires std::is_enum_v<Enum>
struct ValueTraits<Enum> : ScalarValueTraits<Enum, G_TYPE_ENUM, g_value_get_enum, g_value_set_enum> {};

template <>
struct ValueTraits<FrameRate> {
  static GType get_type() { return GST_TYPE_FRACTION; }
  static FrameRate read_value(const GValue* value) {
    return {static_cast<uint32_t>(gst_value_get_fraction_numerator(value)),
            static_cast<uint32_t>(gst_value_get_fraction_denominator(value))};
  }
  static void write_value(GValue* value, FrameRate member) {
    gst_value_set_fraction(value, member.numerator, member.denominator);
  }
};

// A NULL string is nullopt.
template <>
struct ValueTraits<std::optional<std::string>> {
  static GType get_type() { return G_TYPE_STRING; }
  static std::optional<std::string> read_value(const GValue* value) {
    const char* text = g_value_get_string(value);
    return text ? std::optional<std::string>(text) : std::nullopt;
  }
  static void write_value(GValue* value, const std::optional<std::string>& member) {
    g_value_set_string(value, member ? member->c_str() : nullptr);
  }
};

template <class T>
struct ValueTraits<std::vector<T>> {
  static GType get_type() { return GST_TYPE_ARRAY; }
  static std::vector<T> read_value(const GValue* value) {
    std::vector<T> items(gst_value_array_get_size(value));
    for (size_t i = 0; i < items.size(); ++i)
      items[i] = ValueTraits<T>::read_value(gst_value_array_get_value(value, i));
    return items;
  }
  static void write_value(GValue* value, const std::vector<T>& member) {
    g_value_reset(value);
    for (const T& item : member) {
      GValue item_value = G_VALUE_INIT;
      ValueTraits<T>::write_value(g_value_init(&item_value, ValueTraits<T>::get_type()), item);
      gst_value_array_append_and_take_value(value, &item_value);
    }
  }
};

// Binds a GParamSpec to a member of `Properties` or of its base class.
template <class Properties>
struct PropertyBinding {
  template <class T, class Owner>
  PropertyBinding(T Owner::* member, GParamSpec* spec)
      : spec(spec),
        set_member([member](Properties& properties, const GValue* value) {
          properties.*member = ValueTraits<T>::read_value(value);
        }),
        get_member([member](const Properties& properties, GValue* value) {
          ValueTraits<T>::write_value(value, properties.*member);
        }) {
    g_assert(g_type_is_a(spec->value_type, ValueTraits<T>::get_type()));
  }

  template <class Base>
  explicit PropertyBinding(const PropertyBinding<Base>& base)
      : spec(base.spec), set_member(base.set_member), get_member(base.get_member) {}

  GParamSpec* spec;
  std::function<void(Properties&, const GValue*)> set_member;
  std::function<void(const Properties&, GValue*)> get_member;
};

template <class Properties>
using PropertyTable = std::vector<PropertyBinding<Properties>>;

enum class BackendChoice : uint8_t;

// The properties of every element that uses a device. Such an element's struct derives from it.
struct CommonProperties {
  static PropertyTable<CommonProperties> make_table();

  BackendChoice backend{};
  int cuda_device_id{};
  unsigned frames_in_flight{};
  uint64_t max_device_memory{};
  bool collect_timings{};
};

// The property values of one element. GObject reads and writes the pending copy, and the element reads the committed
// copy. Any thread may call any method.
template <class Properties>
class PropertyStore {
 public:
  // A property's index in this table is its GObject property ID minus 1.
  static const PropertyTable<Properties>& get_table() {
    static const auto& table = *new PropertyTable<Properties>(make_full_table());  // Lives as long as the GType.
    return table;
  }

  PropertyStore() {
    for (const auto& binding : get_table()) binding.set_member(pending_, g_param_spec_get_default_value(binding.spec));
    committed_ = pending_;
  }

  void set_pending_value(size_t index, const GValue* value) {
    const std::scoped_lock lock(mutex_);
    get_table()[index].set_member(pending_, value);
  }

  void get_pending_value(size_t index, GValue* value) const {
    const std::scoped_lock lock(mutex_);
    get_table()[index].get_member(pending_, value);
  }

  void commit_pending_values() {
    const std::scoped_lock lock(mutex_);
    committed_ = pending_;
  }

  Properties get_snapshot() const {
    const std::scoped_lock lock(mutex_);
    return committed_;
  }

 private:
  static PropertyTable<Properties> make_full_table() {
    PropertyTable<Properties> table;
    if constexpr (std::is_base_of_v<CommonProperties, Properties>) {
      for (const auto& binding : CommonProperties::make_table()) table.emplace_back(binding);
    }
    for (const auto& binding : Properties::make_table()) table.push_back(binding);
    return table;
  }

  mutable std::mutex mutex_;
  Properties pending_, committed_;
};

}  // namespace j2k
