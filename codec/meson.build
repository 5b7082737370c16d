codec_core = static_library(
  'codec',
  [
    'decoder.cpp',
    'encoder.cpp',
    'layout/layout.cpp',
    'layout/packet_order.cpp',
    'layout/wavelet_plan.cpp',
    'picture.cpp',
    'pipeline/band_scales.cpp',
    'pipeline/band_weights.cpp',
    'pipeline/block_groups.cpp',
    'pipeline/classic_list.cpp',
    'pipeline/codestream_pool.cpp',
    'pipeline/decode_target.cpp',
    'pipeline/decode_worker.cpp',
    'pipeline/describe.cpp',
    'pipeline/device_picture.cpp',
    'pipeline/encode_plan.cpp',
    'pipeline/encode_steps.cpp',
    'pipeline/encode_worker.cpp',
    'pipeline/profiles.cpp',
    'pipeline/rate_control.cpp',
    'pipeline/size_search.cpp',
    'pipeline/xyz_tables.cpp',
    'stages/ht_tables.cpp',
    'stages/mq_tables.cpp',
    'syntax/block_list.cpp',
    'syntax/boxes.cpp',
    'syntax/codestream.cpp',
    'syntax/frame_scanner.cpp',
    'syntax/framer.cpp',
    'syntax/header_writer.cpp',
    'syntax/packet_header.cpp',
    'syntax/packet_reader.cpp',
    'syntax/segments.cpp',
  ],
  include_directories: root,
  gnu_symbol_visibility: 'hidden',
)
codec_core_dep = declare_dependency(link_with: codec_core, include_directories: root, dependencies: dependency('threads'))

cpu_device_source = files('cpu/cpu_device.cpp')
codec_dep = declare_dependency(
  link_with: static_library(
    'cpu_device',
    cpu_device_source,
    # Tracing each comparison of each lane would leave the fuzzer few runs.
    cpp_args: get_option('fuzz') ? ['-fno-sanitize-coverage=trace-cmp'] : [],
    dependencies: codec_core_dep,
    gnu_symbol_visibility: 'hidden',
  ),
  dependencies: codec_core_dep,
)
