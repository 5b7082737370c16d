#include "tools/cudaj2k/common/plugin_loader.h"

#include <gst/gst.h>

#include <filesystem>

#include "codec/api/runtime.h"
#include "gst/common/gst_ptr.h"

namespace j2k::tool {
namespace {

ObjectPtr<GstPlugin> open_plugin() {
  const std::filesystem::path program_directory = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  for (const char* directory : {J2K_INSTALLED_PLUGIN_DIRECTORY, J2K_BUILT_PLUGIN_DIRECTORY}) {
    const std::filesystem::path path = (program_directory / directory / "libgstcudaj2k.so").lexically_normal();
    if (!std::filesystem::exists(path)) continue;
    g_autoptr(GError) error = nullptr;
    ObjectPtr<GstPlugin> plugin(gst_plugin_load_file(path.c_str(), &error));
    if (!plugin) throw Error(ErrorCode::unsupported, "cannot load ", path.string(), ": ", error ? error->message : "");
    return plugin;
  }
  return ObjectPtr<GstPlugin>(gst_plugin_load_by_name("cudaj2k"));
}

}  // namespace

void load_plugin() {
  gst_init(nullptr, nullptr);
  if (!open_plugin())
    throw Error(ErrorCode::unsupported, "GStreamer cannot find libgstcudaj2k.so; add its directory to GST_PLUGIN_PATH");
}

}  // namespace j2k::tool
