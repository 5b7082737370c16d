verify_deps = [tool_common_dep, cuda_device_dep, package_dep, json_dep, xml_dep]
verify_dep = declare_dependency(
  link_with: static_library(
    'verify',
    [
      'composition_contents.cpp',
      'composition_rules.cpp',
      'formatting.cpp',
      'frame_checker.cpp',
      'html_report.cpp',
      'info_command.cpp',
      'json_writer.cpp',
      'package_checker.cpp',
      'stored_frames.cpp',
      'thumbnail.cpp',
      'track_checker.cpp',
      'verification.cpp',
      'verify_command.cpp',
    ],
    dependencies: verify_deps,
    override_options: io_options,
  ),
  dependencies: verify_deps,
)
