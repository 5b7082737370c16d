image_source_test = executable(
  'image_source_test',
  ['file_format_test.cpp', 'image_source_test.cpp', 'image_writers.cpp'],
  dependencies: [test_support_dep, image_library_deps],
  override_options: test_options + unity_options,
)
test('image_source', image_source_test, kwargs: element_options)
test('image_source_cuda', image_source_test, args: 'cuda', kwargs: element_options)
