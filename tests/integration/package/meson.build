package_test = executable(
  'package_test',
  ['package_support.cpp', 'package_test.cpp', 'sink_test.cpp', 'source_test.cpp'],
  dependencies: test_support_dep,
  override_options: test_options + unity_options,
)
foreach group : ['source', 'sink', 'clairmeta', 'ffmpeg']
  test('package_' + group, package_test, args: group, kwargs: element_options)
endforeach
