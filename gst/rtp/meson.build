gst_rtp_dep = dependency('gstreamer-rtp-1.0', version: gst_version, include_type: 'system')
gio_dep = dependency('gio-2.0', include_type: 'system')
element_deps += declare_dependency(
  link_with: static_library(
    'rtp_elements',
    [
      'depayloader_element.cpp',
      'frame_collector.cpp',
      'pacer.cpp',
      'packet_list_pool.cpp',
      'payloader_element.cpp',
      'registration.cpp',
      'rtp_caps.cpp',
      'socket_decoupler.cpp',
      'udp_sink_element.cpp',
      'udp_socket.cpp',
      'udp_source_element.cpp',
    ],
    dependencies: [video_format_dep, gst_cuda_dep, gst_rtp_dep, gio_dep, rtp_dep],
    gnu_symbol_visibility: 'hidden',
    override_options: unity_options,
  ),
  dependencies: [gst_rtp_dep, gio_dep],
)
