test_library_options = {'required': get_option('tests'), 'disabler': true, 'include_type': 'system'}
test_support_deps = [
  dependency('gstreamer-check-1.0', version: gst_version, kwargs: test_library_options),
  dependency('libopenjp2', kwargs: test_library_options),
  dependency('openjph', kwargs: test_library_options),
  dependency('dl'),
  gst_cuda_dep,
  video_format_dep,
]

# A program links only the objects that it uses, so the element tests contain no second copy of the codec. That is why
# the library is not a unity build.
test_support_dep = declare_dependency(
  link_with: static_library(
    'test_support',
    [
      'backend.cpp',
      'gst/element_harness.cpp',
      'gst/element_main.cpp',
      'gst/frames.cpp',
      'gst/gpu.cpp',
      'gst/pipeline_helpers.cpp',
      'gst/streams.cpp',
      'image.cpp',
      'patterns.cpp',
      'reference/conversion.cpp',
      'reference/dds_reader.cpp',
      'reference/marker_reader.cpp',
      'reference/openjpeg.cpp',
      'reference/openjpeg_calls.cpp',
      'reference/openjph.cpp',
      'reference/part1_streams.cpp',
    ],
    dependencies: test_support_deps,
    override_options: ['optimization=2', 'unity=off'],
  ),
  dependencies: test_support_deps,
)
codec_main = files('codec_main.cpp')
test_options = ['optimization=1']
