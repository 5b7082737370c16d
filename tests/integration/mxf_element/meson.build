mxf_element_test = executable(
  'mxf_element_test',
  ['demux_test.cpp', 'interop_test.cpp', 'mux_test.cpp', 'test_pipeline.cpp'],
  dependencies: test_support_dep,
  override_options: test_options + unity_options,
)
foreach group : ['mux', 'demux', 'interop']
  test('mxf_element_' + group, mxf_element_test, args: group, kwargs: element_options)
endforeach
