// Runs the commands under one heading of docs/recipes.md, and decodes their output. There are two substitutions: a test
// sink replaces the video sink, and a UDP sender is linked directly to its receiver.
#include <filesystem>
#include <fstream>
#include <set>
#include <string_view>

#include "tests/support/gst/pipeline_helpers.h"

namespace j2k::test {
namespace {

constexpr size_t kFrameCount = 2;
constexpr std::string_view kCommandPrefix = "gst-launch-1.0 ";

// Two grey frames of 256x144, embedded because a machine with NVDEC may have no H.264 encoder element.
constexpr uint8_t kH264Stream[] = {
    0x00, 0x00, 0x00, 0x01, 0x67, 0x42, 0xc0, 0x0c, 0xd9, 0x01, 0x01, 0x3b, 0x01, 0x10, 0x00, 0x00, 0x03, 0x00, 0x10,
    0x00, 0x00, 0x03, 0x03, 0x00, 0xf1, 0x42, 0xa4, 0x80, 0x00, 0x00, 0x00, 0x01, 0x68, 0xcb, 0x83, 0xcb, 0x20, 0x00,
    0x00, 0x01, 0x65, 0x88, 0x84, 0x0b, 0xf2, 0x62, 0x80, 0x01, 0x99, 0x39, 0x39, 0x39, 0x39, 0x39, 0x39, 0x39, 0x39,
    0x39, 0x39, 0x39, 0x39, 0x39, 0x39, 0x3a, 0xeb, 0xae, 0xba, 0xeb, 0xae, 0xba, 0xeb, 0xae, 0xba, 0xeb, 0xae, 0xba,
    0xeb, 0xae, 0xba, 0xeb, 0xae, 0xba, 0xeb, 0xae, 0xba, 0xeb, 0xae, 0xba, 0xeb, 0xae, 0xba, 0xeb, 0xae, 0xba, 0xeb,
    0xae, 0xba, 0xeb, 0xae, 0xba, 0xeb, 0xae, 0xba, 0xeb, 0xae, 0xba, 0xeb, 0xae, 0xba, 0xeb, 0xae, 0xba, 0xeb, 0xae,
    0xba, 0xeb, 0xae, 0xba, 0xeb, 0xae, 0xba, 0xeb, 0xae, 0xba, 0xeb, 0xae, 0xba, 0xeb, 0xae, 0xba, 0xeb, 0xae, 0xba,
    0xeb, 0xae, 0xba, 0xeb, 0xae, 0xba, 0xeb, 0xae, 0xba, 0xeb, 0xae, 0xba, 0xeb, 0xae, 0xba, 0xeb, 0xae, 0xba, 0xeb,
    0xae, 0xba, 0xeb, 0xae, 0xba, 0xeb, 0xae, 0xbc, 0x00, 0x00, 0x00, 0x01, 0x41, 0x9a, 0x38, 0x15, 0xe0, 0x24, 0x60};

using ElementChain = std::vector<std::string>;  // The parts of a pipeline description between the "!" links.
std::vector<ElementChain> commands;

ElementChain split_pipeline(const std::string& arguments) {
  gchar** tokens = nullptr;
  if (!g_shell_parse_argv(arguments.c_str(), nullptr, &tokens, nullptr)) return {arguments};
  const Handle<gchar*, g_strfreev> owner(tokens);
  ElementChain chain(1);
  for (; *tokens; ++tokens) {
    if (std::string_view(*tokens) == "!") {
      chain.emplace_back();
    } else if (**tokens != '-') {
      chain.back().append(*tokens).append(" ");
    }
  }
  return chain;
}

std::string join_pipeline(const ElementChain& chain) {
  std::string description;
  for (const std::string& element : chain) description.append(description.empty() ? "" : "! ").append(element);
  return description;
}

void add_command(const ElementChain& chain) {
  if (!chain.front().starts_with("udpsrc")) return commands.push_back(chain);
  ElementChain& sender = commands.back();
  sender.pop_back();
  sender.insert(sender.end(), chain.begin() + 1, chain.end());
}

void read_commands(const char* path, const std::string& heading) {
  std::ifstream page(path);
  bool is_in_section = false;
  for (std::string line, continuation; std::getline(page, line);) {
    if (line.starts_with("## ")) is_in_section = line.substr(3) == heading;
    if (!is_in_section || !line.starts_with(kCommandPrefix)) continue;
    while (line.ends_with('\\') && std::getline(page, continuation)) line.replace(line.size() - 1, 1, continuation);
    add_command(split_pipeline(line.substr(kCommandPrefix.size())));
  }
}

std::string list_required_elements() {
  std::string names = "videotestsrc jpegenc jpegdec qtmux qtdemux mxfmux mxfdemux imagesequencesrc decodebin3";
  for (const ElementChain& chain : commands) {
    for (const std::string& element : chain) {
      const std::string name = element.substr(0, element.find(' '));
      if (!name.contains('/')) names.append(" ").append(name);
    }
  }
  return names;
}

void write_inputs() {
  const std::string source = "videotestsrc horizontal-speed=3 num-buffers=" + std::to_string(kFrameCount) +
                             " ! video/x-raw,width=256,height=144,framerate=24/1";
  run_pipeline(source + ",format=I420 ! jpegenc ! qtmux ! filesink location=input.mov");
  run_pipeline("videotestsrc pattern=blink num-buffers=" + std::to_string(kFrameCount) +
               " ! video/x-raw,format=RGB,width=256,height=144,framerate=24/1 ! cudaj2kenc profile=dci ! mxfmux ! "
               "filesink location=picture.mxf");
  std::ofstream("input.h264", std::ios::binary).write(reinterpret_cast<const char*>(kH264Stream), sizeof kH264Stream);
}

PipelineResult play_output(const std::string& sink) {
  const std::string location = sink.substr(sink.find("location="));
  const bool is_sequence = sink.starts_with("multifilesink");
  return play_frames((is_sequence ? "imagesequencesrc " : "filesrc ") + location + "! decodebin3", kFrameCount);
}

GST_START_TEST(every_command_outputs_every_frame) {
  write_inputs();
  fail_if(commands.empty());
  for (ElementChain chain : commands) {
    if (chain.back().starts_with("autovideosink")) {
      chain.pop_back();
      play_frames(join_pipeline(chain), kFrameCount);
    } else {
      run_pipeline(join_pipeline(chain));
      play_output(chain.back());
    }
  }
  if (std::filesystem::exists("archive.mxf"))
    fail_unless(play_output("location=archive.mxf ").frames == play_output("location=input.mov ").frames);
  if (std::filesystem::exists("proxy.mov")) {
    // One frame is black and the other white, and JPEG has the full range.
    std::set<int> luma_values;
    const PipelineResult proxy =
        play_frames("filesrc location=proxy.mov ! qtdemux ! jpegdec idct-method=islow", kFrameCount);
    for (const Samples& frame : proxy.frames) luma_values.insert(frame[0].begin(), frame[0].end());
    fail_unless(luma_values == std::set({0, 255}));
  }
}
GST_END_TEST

}  // namespace

void add_tests(TCase* tests, Arguments arguments) {
  if (arguments.size() != 2) g_error("usage: recipes_test PAGE HEADING");
  read_commands(arguments[0], arguments[1]);
  require_elements(list_required_elements());
  enter_temporary_directory();
  tcase_add_test(tests, every_command_outputs_every_frame);
}

}  // namespace j2k::test
