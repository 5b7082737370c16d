gst_audio_dep = dependency('gstreamer-audio-1.0', version: gst_version, include_type: 'system')
element_deps += declare_dependency(
  link_with: static_library(
    'mxf_elements',
    [
      'channel_layout.cpp',
      'codestream_split.cpp',
      'demux/demux_element.cpp',
      'demux/source_pads.cpp',
      'demux/upstream_source.cpp',
      'mux/file_assembler.cpp',
      'mux/mux_element.cpp',
      'mux/mux_input.cpp',
      'mux/picture_input.cpp',
      'mux/sound_input.cpp',
      'output_stream.cpp',
      'registration.cpp',
      'seeking.cpp',
      'timecode.cpp',
    ],
    dependencies: [video_format_dep, gst_audio_dep, gst_cuda_dep, mxf_dep],
    gnu_symbol_visibility: 'hidden',
    override_options: unity_options,
  ),
)
