// Initialises GStreamer with the plugin that belongs to this program.
#pragma once

namespace j2k::tool {

// Prefers the plugin that was built or installed with the program to any in GStreamer's search path, and makes
// autopluggers choose its decoder. Throws Error if there is none.
void load_plugin();

}  // namespace j2k::tool
