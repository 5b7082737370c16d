tool_gst_deps = [gst_video_dep]
foreach name : ['gstreamer-audio-1.0', 'gstreamer-base-1.0']
  tool_gst_deps += dependency(name, version: gst_version, include_type: 'system')
endforeach
tool_library_deps = [codec_dep, image_dep, mxf_dep, package_dep, tool_gst_deps]

# The program looks for the plugin relative to its own directory.
plugin_path_from_bindir = import('fs').relative_to(
  get_option('prefix') / get_option('libdir') / 'gstreamer-1.0',
  get_option('prefix') / get_option('bindir'),
)

tool_common_dep = declare_dependency(
  link_with: static_library(
    'tool_common',
    [
      'common/command_line.cpp',
      'common/damage_detector.cpp',
      'common/input.cpp',
      'common/interruption.cpp',
      'common/movie_header.cpp',
      'common/pipeline.cpp',
      'common/plugin_loader.cpp',
      'common/progress_bar.cpp',
      'common/source.cpp',
    ],
    cpp_args: [
      '-DJ2K_INSTALLED_PLUGIN_DIRECTORY="@0@"'.format(plugin_path_from_bindir),
      '-DJ2K_BUILT_PLUGIN_DIRECTORY="../../gst"',
    ],
    dependencies: tool_library_deps,
    override_options: io_options,
  ),
  dependencies: tool_library_deps,
)

subdir('verify')

cudaj2k_tool = executable(
  'cudaj2k',
  'convert/frame_files.cpp',
  'convert/frame_timing.cpp',
  'convert/package_job.cpp',
  'convert/picture_branch.cpp',
  'convert/retimers.cpp',
  'convert/sound_branch.cpp',
  'convert/source_info.cpp',
  'convert/staged_output.cpp',
  'file_commands.cpp',
  'main.cpp',
  'package_commands.cpp',
  cpp_args: '-DVERSION="@0@"'.format(meson.project_version()),
  dependencies: [tool_common_dep, verify_dep],
  override_options: io_options,
  install: true,
)
