video_format_dep = declare_dependency(
  link_with: static_library(
    'video_format',
    'common/caps/video_format.cpp',
    dependencies: [codec_dep, gst_video_dep],
    gnu_symbol_visibility: 'hidden',
  ),
  dependencies: [codec_dep, gst_video_dep],
)

# GStreamer opens the driver at run time, so its headers need cuda.h but nothing links to it.
cuda_headers_dep = cudart_dep.partial_dependency(compile_args: true, includes: true)
gst_cuda_dep = declare_dependency(
  compile_args: '-DGST_USE_UNSTABLE_API',
  include_directories: include_directories('shim', is_system: true),
  dependencies: [dependency('gstreamer-cuda-1.0', version: gst_version, include_type: 'system'), cuda_headers_dep],
)

# The benchmark uses these too.
gst_frames = static_library(
  'gst_frames',
  [
    'common/caps/raw_caps.cpp',
    'common/error_reporting.cpp',
    'common/memory/backend.cpp',
    'common/memory/codestream_pool_query.cpp',
  'common/memory/crop.cpp',
    'common/memory/mapped_picture.cpp',
  ],
  override_options: unity_options,
  dependencies: [video_format_dep, gst_cuda_dep],
  gnu_symbol_visibility: 'hidden',
)

# The elements that are static libraries. Programs that link the plugin's objects need them too.
element_deps = []
subdir('rtp')
if has_packages
  subdir('mxf')
  subdir('package')
  element_deps += declare_dependency(compile_args: '-DJ2K_HAS_PACKAGES')
endif
if has_image_source
  element_deps += declare_dependency(
    compile_args: '-DJ2K_HAS_IMAGE_SOURCE',
    link_with: static_library(
      'image_source',
      ['image_source/image_caps.cpp', 'image_source/image_source_element.cpp', 'image_source/sequence_reader.cpp'],
      dependencies: [video_format_dep, gst_cuda_dep, image_dep],
      link_with: gst_frames,
      gnu_symbol_visibility: 'hidden',
      override_options: unity_options,
    ),
  )
endif

plugin = shared_module(
  'gstcudaj2k',
  'autoplug/parser_bypass.cpp',
  'autoplug/typefind.cpp',
  'common/caps/coded_caps.cpp',
  'common/caps/frame_geometry.cpp',
  'common/caps/metadata_caps.cpp',
  'common/caps/xyz_caps.cpp',
  'common/codec_element_base.cpp',
  'common/codestream_box.cpp',
  'common/downstream_quirks.cpp',
  'common/encoder_element_base.cpp',
  'common/encoding_frame.cpp',
  'common/memory/buffer_splitter.cpp',
  'common/memory/extra_chroma_row.cpp',
  'common/memory/fields.cpp',
  'common/memory/pinned_memory.cpp',
  'common/memory/pools.cpp',
  'common/output_queue.cpp',
  'common/upstream_filters.cpp',
  'decoder/decode_error_policy.cpp',
  'decoder/decoder_element.cpp',
  'decoder/decoder_properties.cpp',
  'decoder/decoding_frame.cpp',
  'decoder/dimension_validator.cpp',
  'decoder/field_pairer.cpp',
  'decoder/frame_replacer.cpp',
  'decoder/output/output_color.cpp',
  'decoder/output/output_format.cpp',
  'decoder/output/output_negotiation.cpp',
  'decoder/output/output_state.cpp',
  'decoder/output/source_video.cpp',
  'decoder/stream_metadata.cpp',
  'dxt/dxt_element.cpp',
  'encoder/coded_size.cpp',
  'encoder/container_format.cpp',
  'encoder/encoder_element.cpp',
  'encoder/encoder_properties.cpp',
  'encoder/input_video.cpp',
  'encoder/rtp_fragmentation.cpp',
  'encoder/sink_caps.cpp',
  'encoder/src_caps.cpp',
  'plugin.cpp',
  'transcoder/transcoder_caps.cpp',
  'transcoder/transcoder_element.cpp',
  cpp_args: ['-DPACKAGE="@0@"'.format(meson.project_name()), '-DVERSION="@0@"'.format(meson.project_version())],
  link_with: gst_frames,
  dependencies: [video_format_dep, cuda_device_dep, gst_cuda_dep, element_deps, dependency('threads')],
  gnu_symbol_visibility: 'hidden',
  override_options: unity_options,
  install: true,
  install_dir: get_option('libdir') / 'gstreamer-1.0',
)
