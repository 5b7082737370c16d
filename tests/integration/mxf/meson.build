mxf_test = executable(
  'mxf_test',
  ['encryption_test.cpp', 'long_track_test.cpp', 'mxf_support.cpp', 'reader_test.cpp', 'writer_test.cpp', codec_main, no_cuda],
  dependencies: [test_support_dep, mxf_dep, codec_dep],
  override_options: test_options + unity_options,
)
test('mxf', mxf_test, env: {'G_TEST_SRCDIR': meson.current_source_dir(), 'G_TEST_BUILDDIR': meson.current_build_dir()}, protocol: 'tap')
