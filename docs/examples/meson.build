j2k2pgx = executable('j2k2pgx', 'j2k2pgx.c', dependencies: cudaj2k_dep)

# Each example verifies its result, so it also runs as a test.
examples = {
  'library_host': executable('library_host', 'library_host.c', dependencies: cudaj2k_dep),
  'library_device': executable('library_device', 'library_device.c', dependencies: [cudaj2k_dep, cudart_dep]),
}
if has_plugin
  examples += {
    'appsrc_device': executable(
      'appsrc_device',
      'appsrc_device.cpp',
      dependencies: [dependency('gstreamer-app-1.0', include_type: 'system'), gst_video_dep, gst_cuda_dep, cudart_dep],
    ),
  }
endif
